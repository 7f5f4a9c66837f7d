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
	// Action is a message that is run once, and Message the one that stands. Either may be empty.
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

// The flags of an input. What it lacks of a new message, mask or whole view, it has from the one before in its packet.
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
	last := &Input{}
	for i := range inputs {
		in := &inputs[i]
		flags := flagIf(in.HasView, hasView) | flagIf(!bytes.Equal(in.Message, last.Message), newMessage) |
			flagIf(len(in.Action) > 0, hasAction) | flagIf(in.Predicted, predicted) | flagIf(in.Mask != last.Mask, newMask)
		b = append(b, flags)
		if in.HasView && last.HasView {
			b = wire.AppendVarints(b, in.View-last.View-pose.Fine)
		} else if in.HasView {
			b = append(b, byte(in.View), byte(in.View>>8), byte(in.View>>16))
		}
		if flags&newMessage != 0 {
			b = wire.AppendBlob(b, in.Message)
		}
		if flags&hasAction != 0 {
			b = append(wire.AppendBlob(b, in.Action), byte(len(in.Sightings)))
			for j := range in.Sightings {
				b = in.Sightings[j].append(b, in.View)
			}
		}
		if in.Predicted {
			b = binary.LittleEndian.AppendUint16(b, in.Check)
		}
		last = in
		if flags&newMask != 0 {
			b = binary.AppendUvarint(b, in.Mask)
		}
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
	for last := (Input{}); r.Len() > 0; last = inputs[len(inputs)-1] {
		inputs = slices.Grow(inputs, 1)[:len(inputs)+1]
		in := &inputs[len(inputs)-1]
		flags := r.Below(allInputFlags + 1)
		*in = Input{Message: last.Message, Mask: last.Mask, HasView: flags&hasView != 0, Predicted: flags&predicted != 0, Sightings: in.Sightings[:0]}
		if in.HasView && last.HasView {
			in.View = last.View + pose.Fine + readSmall[pose.Time](&r)
		} else if in.HasView {
			in.View = pose.Time(wire.Nearest(uint64(r.Uint16())|uint64(r.Byte())<<16, viewBits, int64(pose.At(now))))
		}
		if flags&newMessage != 0 {
			in.Message = r.Blob()
		}
		if flags&hasAction != 0 {
			in.Action = r.Blob()
			for range r.Below(MaxSightings + 1) {
				in.Sightings = append(in.Sightings, readSighting(&r, in.View))
			}
		}
		if in.Predicted {
			in.Check = r.Uint16()
		}
		if flags&newMask != 0 {
			in.Mask = r.Uvarint()
		}
		if len(inputs) > MaxInputs || max(len(in.Message), len(in.Action)) > MaxInput {
			r.Fail(fmt.Errorf("a packet may hold %d inputs of %d bytes", MaxInputs, MaxInput))
		}
	}
	return first, inputs, r.Err()
}

// readSmall saturates at 32 bits, so that no sum of a stranger's numbers overflows.
func readSmall[T ~int64](r *wire.Reader) T { return T(max(-1<<31, min(r.Varint(), 1<<31))) }

func (s *Sighting) append(b []byte, view pose.Time) []byte {
	b = wire.AppendVarints(binary.AppendUvarint(b, uint64(s.Slot)), int64(view-s.Time), int64(view>>8)-int64(s.From), int64(s.To-s.From), int64(s.Span))
	return wire.AppendVarints(b, s.Offset[:]...)
}

func readSighting(r *wire.Reader, view pose.Time) Sighting {
	s := Sighting{ReadSlot(r), pose.Sight{Time: view - readSmall[pose.Time](r), From: wire.Tick(view>>8) - readSmall[wire.Tick](r)}}
	s.To, s.Span = s.From+readSmall[wire.Tick](r), readSmall[pose.Time](r)
	for i := range s.Offset {
		s.Offset[i] = readSmall[int64](r)
	}
	return s
}
