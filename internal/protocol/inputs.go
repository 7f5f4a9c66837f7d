package protocol

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/throng/throng/internal/pose"
	"github.com/throng/throng/internal/wire"
)

// InputNumber counts a client's inputs, from 0. It has no relation to the server's ticks.
type InputNumber int64

const (
	// MaxInputs is the most inputs in one packet.
	MaxInputs = 16
	// MaxSightings is the most entities whose drawn poses one input names.
	MaxSightings = 6
	viewBits     = 24
)

// Input is what a client does on one tick.
type Input struct {
	// Action is a message that is run once, and Message is the message that stands until another replaces it. Either may be empty.
	Action, Message []byte
	// View is the server time that the client was drawing, if HasView.
	View    pose.Time
	HasView bool
	// Check, if Predicted, is the [Check] of what the client expects after this input, with the fields in Mask.
	Predicted bool
	Check     uint16
	Mask      uint64
	// Sightings go with an action.
	Sightings []Sighting
}

// Sighting is how the client was drawing one entity.
type Sighting struct {
	Slot Slot
	pose.Sight
}

// The flags of an input. An input with no new message or mask has those of the input before it in its packet,
// and its view is coded as a step from that input's view.
const (
	hasView = 1 << iota
	newMessage
	hasAction
	predicted
	newMask
	allInputFlags = 1<<iota - 1
)

func flagIf(set bool, flag byte) byte {
	if set {
		return flag
	}
	return 0
}

// AppendInputs writes the payload of a client's packet: consecutive inputs, from the given number.
func AppendInputs(b []byte, first InputNumber, inputs []Input) []byte {
	if len(inputs) == 0 {
		return b
	}
	b = binary.LittleEndian.AppendUint16(b, uint16(first))
	previous := &Input{}
	for i := range inputs {
		b = inputs[i].append(b, previous)
		previous = &inputs[i]
	}
	return b
}

func (in *Input) append(b []byte, previous *Input) []byte {
	flags := flagIf(in.HasView, hasView)
	flags |= flagIf(!bytes.Equal(in.Message, previous.Message), newMessage)
	flags |= flagIf(len(in.Action) > 0, hasAction)
	flags |= flagIf(in.Predicted, predicted)
	flags |= flagIf(in.Mask != previous.Mask, newMask)
	b = append(b, flags)
	if in.HasView && previous.HasView {
		b = wire.AppendVarints(b, in.View-previous.View-pose.Fine)
	} else if in.HasView {
		b = append(b, byte(in.View), byte(in.View>>8), byte(in.View>>16))
	}
	if flags&newMessage != 0 {
		b = wire.AppendBlob(b, in.Message)
	}
	if flags&hasAction != 0 {
		b = wire.AppendBlob(b, in.Action)
		b = append(b, byte(len(in.Sightings)))
		for i := range in.Sightings {
			b = in.Sightings[i].append(b, in.View)
		}
	}
	if in.Predicted {
		b = binary.LittleEndian.AppendUint16(b, in.Check)
	}
	if flags&newMask != 0 {
		b = binary.AppendUvarint(b, in.Mask)
	}
	return b
}

// ReadInputs reads a payload into a reused slice, given the number of a recent input and the present tick.
func ReadInputs(inputs []Input, payload []byte, recent InputNumber, now wire.Tick) (first InputNumber, _ []Input, _ error) {
	inputs = inputs[:0]
	if len(payload) == 0 {
		return recent, inputs, nil
	}
	r := wire.NewReader(payload)
	first = InputNumber(wire.Nearest(uint64(r.Uint16()), 16, int64(recent)))
	previous := &Input{}
	for r.Len() > 0 {
		// The input that was in this place before is not cleared, so that its list of sightings is reused.
		inputs = slices.Grow(inputs, 1)[:len(inputs)+1]
		in := &inputs[len(inputs)-1]
		in.read(&r, previous, now)
		if len(inputs) > MaxInputs || max(len(in.Message), len(in.Action)) > MaxInput {
			r.Fail(fmt.Errorf("a packet may hold %d inputs of %d bytes", MaxInputs, MaxInput))
		}
		previous = in
	}
	return first, inputs, r.Err()
}

func (in *Input) read(r *wire.Reader, previous *Input, now wire.Tick) {
	flags := r.Below(allInputFlags + 1)
	*in = Input{
		Message:   previous.Message,
		Mask:      previous.Mask,
		HasView:   flags&hasView != 0,
		Predicted: flags&predicted != 0,
		Sightings: in.Sightings[:0],
	}
	if in.HasView && previous.HasView {
		in.View = previous.View + pose.Fine + readSmall[pose.Time](r)
	} else if in.HasView {
		low := uint64(r.Uint16())
		low |= uint64(r.Byte()) << 16
		in.View = pose.Time(wire.Nearest(low, viewBits, int64(pose.At(now))))
	}
	if flags&newMessage != 0 {
		in.Message = r.Blob()
	}
	if flags&hasAction != 0 {
		in.Action = r.Blob()
		for range r.Below(MaxSightings + 1) {
			in.Sightings = append(in.Sightings, readSighting(r, in.View))
		}
	}
	if in.Predicted {
		in.Check = r.Uint16()
	}
	if flags&newMask != 0 {
		in.Mask = r.Uvarint()
	}
}

// readSmall saturates at 32 bits, so that no sum of a stranger's numbers overflows.
func readSmall[T ~int64](r *wire.Reader) T { return T(max(-1<<31, min(r.Varint(), 1<<31))) }

func (s *Sighting) append(b []byte, view pose.Time) []byte {
	b = binary.AppendUvarint(b, uint64(s.Slot))
	b = binary.AppendVarint(b, int64(view-s.Time))
	b = binary.AppendVarint(b, int64(view>>8)-int64(s.From))
	b = binary.AppendVarint(b, int64(s.To-s.From))
	b = binary.AppendVarint(b, int64(s.Span))
	return wire.AppendVarints(b, s.Offset[:]...)
}

func readSighting(r *wire.Reader, view pose.Time) Sighting {
	s := Sighting{Slot: ReadSlot(r)}
	s.Time = view - readSmall[pose.Time](r)
	s.From = wire.Tick(view>>8) - readSmall[wire.Tick](r)
	s.To = s.From + readSmall[wire.Tick](r)
	s.Span = readSmall[pose.Time](r)
	for i := range s.Offset {
		s.Offset[i] = readSmall[int64](r)
	}
	return s
}
