package protocol

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/throng/throng/internal/wire"
)

// InputNumber counts a client's inputs, from 0. It has no relation to the server's ticks.
type InputNumber int64

// MaxInputs is the most inputs in one packet.
const MaxInputs = 16

// AppendInputs writes the payload of a client's packet: consecutive inputs, from the given number.
// One that repeats the input before it is written as an empty blob.
func AppendInputs(b []byte, first InputNumber, inputs [][]byte) []byte {
	if len(inputs) == 0 {
		return b
	}
	b = binary.LittleEndian.AppendUint16(b, uint16(first))
	for i, input := range inputs {
		if i > 0 && bytes.Equal(input, inputs[i-1]) {
			input = nil
		}
		b = wire.AppendBlob(b, input)
	}
	return b
}

// ReadInputs appends the inputs of a payload, given the number of a recent one.
func ReadInputs(inputs [][]byte, payload []byte, recent InputNumber) (first InputNumber, _ [][]byte, _ error) {
	if len(payload) == 0 {
		return recent, inputs, nil
	}
	r := wire.NewReader(payload)
	first = InputNumber(wire.Nearest(uint64(r.Uint16()), 16, int64(recent)))
	var last []byte
	for n := 1; r.Len() > 0; n++ {
		if input := r.Blob(); len(input) > 0 {
			last = input
		}
		switch {
		case last == nil:
			r.Fail(errors.New("the first input is empty"))
		case n > MaxInputs || len(last) > MaxInput:
			r.Fail(fmt.Errorf("a packet may hold %d inputs of %d bytes", MaxInputs, MaxInput))
		}
		inputs = append(inputs, last)
	}
	return first, inputs, r.Err()
}
