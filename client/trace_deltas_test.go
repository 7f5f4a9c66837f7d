package client_test

import (
	"encoding/hex"
	"testing"
	"time"

	"github.com/throng/throng"
	"github.com/throng/throng/internal/connection"
	"github.com/throng/throng/internal/protocol"
	"github.com/throng/throng/internal/schema"
	"github.com/throng/throng/internal/wire"
)

// Pantry has each sort of value that has deltas, as a field and inside one. Each is long enough to be sent by its deltas.
type Pantry struct {
	throng.Entity
	Jars   []Jar                   `net:"all"`
	Tiles  [20]int16               `net:"all"`
	Notes  []byte                  `net:"all"`
	Prices throng.Map[string, int] `net:"all"`
	Cellar Stock                   `net:"all"`
	// Ledger changes on every tick, and the client is far away, so it falls several versions behind.
	Ledger Stock `net:"all,rated"`
}

type Jar struct {
	Label string
	Seals []int
}

type Stock struct {
	Edits int
	Tiles [20]int16
	Notes []byte
	Lots  throng.Map[uint64, []string]
	Shelf struct {
		Height float32
		Jars   []Jar
	}
}

// vary sets a slot of a list, adds to the list or cuts it short.
func vary[T any](r *throng.Rand, list []T, value T, least int) []T {
	switch roll := r.IntN(3); {
	case roll == 0 || len(list) < least+2:
		return append(list, value, value)
	case roll == 1:
		return list[:len(list)-2]
	}
	list[r.IntN(len(list))] = value
	return list
}

func randomJar(r *throng.Rand) Jar { return Jar{Label: "figs", Seals: []int{r.IntN(999)}} }

func (s *Stock) edit(r *throng.Rand) {
	s.Edits++
	switch r.IntN(5) {
	case 0:
		s.Tiles[r.IntN(len(s.Tiles))] = int16(r.IntN(999))
	case 1:
		s.Notes = vary(r, s.Notes, byte(r.IntN(256)), 36)
	case 2:
		s.Lots.Set(1<<60+uint64(r.IntN(6)), []string{"é", "ab"}[r.IntN(2):])
		s.Lots.Delete(1<<60 + uint64(r.IntN(12)))
	case 3:
		s.Shelf.Height++
	default:
		s.Shelf.Jars = vary(r, s.Shelf.Jars, randomJar(r), 6)
	}
}

func (p *Pantry) OnSpawn(*throng.Tick) {
	r := p.Rand()
	p.Notes = make([]byte, 40)
	for i := range p.Tiles {
		p.Tiles[i] = 1000
	}
	for i := range 8 {
		p.Jars = append(p.Jars, randomJar(r))
		p.Prices.Set(string(rune('a'+i)), 1000)
	}
	for _, s := range []*Stock{&p.Cellar, &p.Ledger} {
		s.Tiles = p.Tiles
		s.Notes = append(s.Notes, p.Notes...)
		for i := range uint64(8) {
			s.Lots.Set(1<<60+i, nil)
			s.Shelf.Jars = append(s.Shelf.Jars, randomJar(r))
		}
	}
}

func (p *Pantry) Tick(*throng.Tick) {
	r := p.Rand()
	p.Ledger.edit(r)
	switch r.IntN(8) {
	case 0:
		p.Jars = vary(r, p.Jars, randomJar(r), 6)
	case 1:
		p.Tiles[r.IntN(len(p.Tiles))] = int16(r.IntN(999))
	case 2:
		p.Notes = vary(r, p.Notes, byte(r.IntN(256)), 36)
	case 3:
		p.Prices.Set(string(rune('a'+r.IntN(9))), r.IntN(999)-500)
		p.Prices.Delete(string(rune('a' + r.IntN(20))))
	default:
		p.Cellar.edit(r)
	}
}

func pantries(rate int) *throng.Game {
	game := throng.NewGame("pantries")
	game.Settings().TickRate = rate
	throng.Register[Pantry](game, throng.Kind{})
	game.OnStart(func(w *throng.World) { throng.Spawn(w, throng.Vec3{X: 100}, Pantry{}) })
	return game
}

// expectEachSortOfDelta looks inside the messages, since whole values would be heard just as deltas are.
func expectEachSortOfDelta(t *testing.T, frames []frame) {
	census := deltaCensus{seen: map[string]bool{}, lengths: map[string]uint64{}, edits: map[string]int64{}}
	conn := connection.New(connection.Config{Bandwidth: 1 << 20, Period: time.Second / 60, MaxMessage: protocol.MaxServerMessage}, 0)
	for _, f := range frames {
		for _, text := range f.Packets {
			for _, message := range messagesIn(t, conn, text) {
				must(t, census.readMessage(message))
			}
		}
	}
	for _, want := range []string{
		"Jars grows", "Jars shrinks", "Notes grows", "Notes shrinks", "Tiles", "Prices",
		"Cellar.Tiles", "Cellar.Notes", "Cellar.Lots", "Cellar.Shelf.Jars grows", "Cellar.Shelf.Jars shrinks",
		"Ledger.Tiles", "Ledger.Notes", "Ledger.Lots", "Ledger.Shelf.Jars", "Ledger.Edits skips versions",
	} {
		if !census.seen[want] {
			t.Errorf("the trace has no delta for %q", want)
		}
	}
}

// messagesIn returns the reliable messages that a packet completes.
func messagesIn(t *testing.T, conn *connection.Conn, text string) (messages [][]byte) {
	packet, fresh, err := conn.Open(0, fromHex(t, text))
	must(t, err)
	if fresh {
		conn.Accept(packet)
	}
	for {
		message, err := conn.Read()
		must(t, err)
		if message == nil {
			return messages
		}
		messages = append(messages, append([]byte{}, message...))
	}
}

func fromHex(t *testing.T, text string) []byte {
	data, err := hex.DecodeString(text)
	must(t, err)
	return data
}

// deltaCensus notes which parts of a pantry have had a delta, by their paths.
type deltaCensus struct {
	welcome protocol.Welcome
	seen    map[string]bool
	// These have the last length of each list, and the last count of each stock's edits.
	lengths map[string]uint64
	edits   map[string]int64
}

func (c *deltaCensus) readMessage(message []byte) error {
	r := wire.NewReader(message)
	switch r.Byte() {
	case protocol.MsgWelcome:
		return c.welcome.Read(&r)
	case protocol.MsgFields:
		protocol.ReadSlot(&r)
		fields := c.welcome.Schema.Kinds[0].Fields
		for r.Len() > 0 && r.Err() == nil {
			i, isDelta := protocol.ReadField(&r, len(fields))
			c.readField(&r, "", &fields[i], isDelta)
		}
	}
	return r.Err()
}

func (c *deltaCensus) readField(r *wire.Reader, parent string, field *schema.Field, isDelta bool) {
	path := parent + field.Name
	switch {
	case isDelta:
		c.readDelta(r, path, field.Type)
	case field.Name == "Edits":
		edits := r.Varint()
		if last, known := c.edits[path]; known && edits > last+3 {
			c.seen[path+" skips versions"] = true
		}
		c.edits[path] = edits
	default:
		field.Type.Take(r)
	}
}

func (c *deltaCensus) readDelta(r *wire.Reader, path string, t *schema.Type) {
	c.seen[path] = true
	switch t.Sort {
	case schema.Struct:
		for tag := r.Uvarint(); tag > 0; tag = r.Uvarint() {
			c.readField(r, path+".", &t.Fields[(tag-1)/2], (tag-1)%2 == 1)
		}
	case schema.Map:
		for range r.Uvarint() {
			t.Key.Take(r)
			if r.Bool() {
				t.Elem.Take(r)
			}
		}
	case schema.Array:
		skipRuns(r, t)
	default:
		c.noteLength(path, r.Uvarint())
		skipRuns(r, t)
	}
}

func (c *deltaCensus) noteLength(path string, length uint64) {
	last, known := c.lengths[path]
	c.lengths[path] = length
	switch {
	case known && length > last:
		c.seen[path+" grows"] = true
	case known && length < last:
		c.seen[path+" shrinks"] = true
	}
}

func skipRuns(r *wire.Reader, list *schema.Type) {
	for count := r.Uvarint(); count > 0; count = r.Uvarint() {
		r.Uvarint()
		for range count {
			if list.Sort == schema.Bytes {
				r.Byte()
			} else {
				list.Elem.Take(r)
			}
		}
	}
}
