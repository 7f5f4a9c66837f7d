package ability

import (
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/throng/throng"
	"github.com/throng/throng/internal/wire"
)

// A message's first byte. docs/protocol.md has the formats.
const (
	modeMask = 7
	// notACast takes the place of a mode, and the two bits above it then say what the message is.
	notACast = 7

	// The flags of a whole cast.
	nearTarget = 1 << 3
	farTarget  = 2 << 3
	wideTick   = 1 << 5
	widePlace  = 1 << 6
	requested  = 1 << 7

	// The other sorts of message.
	sortMask     = 3<<3 | modeMask
	sortRepeat   = 0<<3 | notACast
	sortLearned  = 1<<3 | notACast
	sortForgot   = 2<<3 | notACast
	sortNextSeed = 3<<3 | notACast

	// A repeat has the ticks since the last cast in its top three bits.
	gapShift = 5
	maxGap   = 7
)

// Codec writes or reads a run of messages. With the zero value, each message stands alone.
type Codec struct {
	// Caster, if set, is the caster of every message, and is left out of the bytes. A cast's ServerTick is then cut to 16 bits,
	// and a channel's casts are written as changes from the cast before.
	Caster throng.ID
	// Near is a tick within 32,767 of the ticks that are read. It restores those that were cut to 16 bits.
	Near int64

	chain
}

// Append writes a message. If it returns an error, it has written nothing.
func (c *Codec) Append(b []byte, message Message) ([]byte, error) {
	switch m := message.(type) {
	case Cast:
		if !m.packable() {
			return b, fmt.Errorf("a cast needs a mode, a finite place, and a direction or a rotation: %+v", m)
		}
		return c.appendCast(b, &m), nil
	case Learned:
		if len(m.Events) > MaxEvents {
			return b, ErrTooManyEvents
		}
		b = c.begin(b, sortLearned, m.Caster)
		b = wire.AppendUvarints(b, m.Ability, uint64(m.Template))
		b = append(b, byte(len(m.Events)))
		for _, event := range m.Events {
			b = binary.LittleEndian.AppendUint32(b, event)
		}
		return b, nil
	case Forgot:
		b = c.begin(b, sortForgot, m.Caster)
		return binary.AppendUvarint(b, m.Ability), nil
	case NextSeed:
		b = c.begin(b, sortNextSeed, m.Caster)
		return binary.LittleEndian.AppendUint32(b, uint32(m.Seed)), nil
	}
	return b, fmt.Errorf("a %T is no message; pass a value, not a pointer", message)
}

// begin writes a message's first byte, and then its caster unless the codec implies the caster.
func (c *Codec) begin(b []byte, header byte, caster throng.ID) []byte {
	b = append(b, header)
	if c.Caster == 0 {
		b = wire.AppendID(b, wire.EntityID(caster))
	}
	return b
}

// Parse reads the first message, and returns the bytes after it. After [ErrTooManyEvents] those bytes can still be read.
// After any other error, rest is empty.
func (c *Codec) Parse(b []byte) (m Message, rest []byte, err error) {
	r := wire.NewReader(b)
	header := r.Byte()
	caster := c.Caster
	if caster == 0 {
		caster = throng.ID(r.EntityID())
	}
	switch header & sortMask {
	case sortLearned:
		learned := Learned{Caster: caster}
		learned.Ability = r.Uvarint()
		learned.Template = uint32(r.Uvarint())
		count := int(r.Byte())
		events := r.Bytes(4 * count)
		if len(events) > 4*MaxEvents {
			return nil, r.Rest(), ErrTooManyEvents
		}
		for ; len(events) > 0; events = events[4:] {
			learned.Events = append(learned.Events, binary.LittleEndian.Uint32(events))
		}
		m = learned
	case sortForgot:
		m = Forgot{Caster: caster, Ability: r.Uvarint()}
	case sortNextSeed:
		m = NextSeed{Caster: caster, Seed: int32(r.Uint32())}
	case sortRepeat:
		m = c.readRepeat(&r, header)
	default:
		m = c.readCast(&r, header, caster)
	}
	if r.Err() != nil {
		c.chain = chain{}
		return nil, nil, fmt.Errorf("an ability's message cannot be read: %w", r.Err())
	}
	return m, r.Rest(), nil
}

// placeBits are the widths of x, y and z for a place within about a kilometre of the origin, and 131 m of the ground.
var placeBits = [...]uint{21, 18, 21}

func (c *Codec) appendCast(b []byte, m *Cast) []byte {
	p := m.pack()
	if repeat, ok := c.appendRepeat(b, m, &p); ok {
		return repeat
	}
	return c.appendWhole(b, m, &p)
}

// castHeader returns the first byte of a whole cast, which says what form each of the cast's parts takes.
func castHeader(m *Cast, p *packed) byte {
	header := byte(m.Mode)
	offset := m.SpawnTick - m.ServerTick
	if m.Target>>wire.CountBits != m.Caster>>wire.CountBits && m.Target != 0 {
		header |= farTarget
	} else if m.Target != 0 {
		header |= nearTarget
	}
	if m.SpawnTick == 0 || offset != int64(int8(offset)) {
		header |= wideTick
	}
	for i, bits := range placeBits {
		if signed(uint64(p.numbers[i]), bits) != p.numbers[i] {
			header |= widePlace
		}
	}
	if m.Requested {
		header |= requested
	}
	return header
}

// appendWhole writes a cast that builds on no other cast. p is the cast's pose.
func (c *Codec) appendWhole(b []byte, m *Cast, p *packed) []byte {
	le := binary.LittleEndian
	header := castHeader(m, p)
	b = c.begin(b, header, m.Caster)
	b = binary.AppendUvarint(b, m.Ability)
	b = le.AppendUint32(b, uint32(m.Seed))
	if c.Caster == 0 {
		b = binary.AppendUvarint(b, uint64(m.ServerTick))
	} else {
		b = le.AppendUint16(b, uint16(m.ServerTick))
		c.chain = chain{last: *m, packed: *p, linked: true}
	}
	if header&wideTick != 0 {
		b = le.AppendUint64(b, uint64(m.SpawnTick))
	} else {
		b = append(b, byte(m.SpawnTick-m.ServerTick))
	}
	if header&farTarget != 0 {
		b = wire.AppendID(b, wire.EntityID(m.Target))
	} else if header&nearTarget != 0 {
		b = binary.AppendUvarint(b, uint64(m.Target)&(1<<wire.CountBits-1))
	}
	if header&widePlace != 0 {
		b = wire.AppendVarints(b, p.numbers[:3]...)
	}
	var buf [32]byte
	w := wire.NewBitWriter(buf[:])
	for i, bits := range widths(header) {
		w.Put(uint64(p.numbers[i])&(1<<bits-1), bits)
	}
	if m.Mode != Camera {
		w.Put(uint64(p.largest), 2)
	}
	return append(b, w.Bytes()...)
}

// widths returns the bits that each of a cast's numbers has in its fixed part.
func widths(header byte) (bits [6]uint) {
	bits = [6]uint{3: turnBits, 4: turnBits}
	if header&widePlace == 0 {
		copy(bits[:], placeBits[:])
	}
	if Mode(header&modeMask) != Camera {
		bits[5] = turnBits
	}
	return bits
}

// signed reads the low bits of v as a two's complement number.
func signed(v uint64, bits uint) int64 { return int64(v) << (64 - bits) >> (64 - bits) }

func (c *Codec) readCast(r *wire.Reader, header byte, caster throng.ID) Cast {
	m := Cast{Caster: caster, Mode: Mode(header & modeMask), Requested: header&requested != 0}
	m.Ability = r.Uvarint()
	m.Seed = int32(r.Uint32())
	if c.Caster == 0 {
		m.ServerTick = int64(r.Uvarint())
	} else {
		m.ServerTick = wire.Nearest(uint64(r.Uint16()), 16, c.Near)
	}
	if header&wideTick != 0 {
		m.SpawnTick = int64(r.Uint64())
	} else {
		m.SpawnTick = m.ServerTick + int64(int8(r.Byte()))
	}
	switch header & (nearTarget | farTarget) {
	case nearTarget:
		castersNode := caster >> wire.CountBits << wire.CountBits
		m.Target = castersNode | throng.ID(r.Below(1<<wire.CountBits))
	case farTarget:
		m.Target = throng.ID(r.EntityID())
	case nearTarget | farTarget:
		r.Fail(errors.New("its target has no known form"))
	}
	var p packed
	if header&widePlace != 0 {
		for i := range 3 {
			p.numbers[i] = r.Varint()
		}
	}
	bits := wire.NewBitReader(r.Peek())
	for i, width := range widths(header) {
		if width > 0 {
			p.numbers[i] = signed(bits.Get(width), width)
		}
	}
	if m.Mode != Camera {
		p.largest = int(bits.Get(2))
	}
	endBits(r, &bits)
	m.unpack(&p)
	c.chain = chain{last: m, packed: p, linked: c.Caster != 0}
	return m
}

// endBits moves r on past the bytes that some bits have come from.
func endBits(r *wire.Reader, bits *wire.BitReader) {
	r.Bytes(bits.BytesRead())
	if bits.Err() != nil {
		r.Fail(bits.Err())
	}
}
