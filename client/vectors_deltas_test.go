package client_test

import (
	"encoding/hex"
	"math"
	"reflect"
	"strings"
	"testing"

	"github.com/throng/throng"
	"github.com/throng/throng/internal/delta"
	"github.com/throng/throng/internal/schema"
	"github.com/throng/throng/internal/wire"
)

// deltaCase is written by hand from docs/protocol.md, so it can have what no server sends. A broken delta has no after.
type deltaCase struct {
	about  string
	before any
	bytes  string
	after  any
}

type Crate struct {
	Count int
	Seals []int
}

func mapOf[K int | string](rows map[K]int) (m throng.Map[K, int]) {
	for key, value := range rows {
		m.Set(key, value)
	}
	return m
}

func deltaCases() []deltaCase {
	three := []int{1, 2, 3}
	crate := Crate{Count: 1, Seals: three}
	ranks := mapOf(map[int]int{-1: 1, 2: 2})
	names := mapOf(map[string]int{})
	nan := []float32{float32(math.NaN())}
	return []deltaCase{
		{"A slice has two runs", three, "03 01 00 08 01 01 0a 00", []int{4, 2, 5}},
		{"One run follows straight on from another", three, "04 01 02 08 01 00 0a 00", []int{1, 2, 4, 5}},
		{"A slice grows", three, "05 03 02 08 0a 0c 00", []int{1, 2, 4, 5, 6}},
		{"A slice shrinks and changes", three, "02 01 00 08 00", []int{4, 2}},
		{"A slice is emptied", three, "00 00", []int{}},
		{"A slot is set to its own value", three, "03 01 01 04 00", three},
		{"A slot that is a struct is sent whole", []Crate{crate}, "01 01 00 04 00 00", []Crate{{Count: 2}}},
		{"A struct in a slot is set to its own value", []Crate{crate}, "01 01 00 02 03 02 04 06 00", []Crate{crate}},
		{"A NaN is set to itself", nan, "01 01 00 0000c07f 00", nan},
		{"Zero changes its sign", []float32{0}, "01 01 00 00000080 00", []float32{float32(math.Copysign(0, -1))}},
		{"Bytes are plain", []byte{1, 2}, "03 02 01 c8 ff 00", []byte{1, 200, 255}},
		{"Bytes shrink", []byte{1, 2}, "01 00", []byte{1}},
		{"A byte is set to its own value", []byte{1, 2}, "02 01 01 02 00", []byte{1, 2}},
		{"An array has no length, and its bytes are numbers", [2]uint8{1, 2}, "01 01 c801 00", [2]uint8{1, 200}},
		{"A struct has a value and a delta", crate, "01 04 04 02 00 00", Crate{Count: 2, Seals: three[:2]}},
		{"A struct's slice is sent whole", crate, "03 01 08 00", Crate{Count: 1, Seals: []int{4}}},
		{"A struct's field is set to its own value", crate, "01 02 00", crate},
		{"A struct's delta is empty", crate, "00", crate},
		{"Keys are deleted, added and set", ranks, "03 01 00 00 01 06 04 01 08", mapOf(map[int]int{0: 3, 2: 4})},
		{"A missing key is deleted, and a key is set to its own value", ranks, "02 00 00 04 01 04", ranks},
		{"Strings rise by their bytes", names, "02 03efbd9e 01 02 04f09f9880 01 04", mapOf(map[string]int{"\uFF5E": 1, "😀": 2})},

		{"A number has no delta", 1, "02", nil},
		{"A string has no delta", "a", "01 00", nil},
		{"The runs have no end", three, "03 01 00 08", nil},
		{"The last new slot is missing", three, "05 01 03 08 00", nil},
		{"The first new slot is missing", three, "05 01 04 08 00", nil},
		{"A run passes the new length", three, "02 01 02 08 00", nil},
		{"A run passes an array's end", [2]uint8{}, "02 01 01 01 00", nil},
		{"A slice's length is false", three, "ffff3f 00", nil},
		{"The length of bytes is false", []byte{1}, "ffffffffff01 01 01 07 00", nil},
		{"A run's count is false", []byte{1}, "ffff3f ffff3f 00 07 00", nil},
		{"A struct has no such field", crate, "05 02 00", nil},
		{"A struct's number has no delta", crate, "02 02 00", nil},
		{"Keys fall", ranks, "02 04 00 01 00", nil},
		{"A key comes twice", names, "02 0161 00 0161 00", nil},
		{"A map's count is false", ranks, "ffff3f 01 00", nil},
	}
}

// deltaVectors also holds this client to each case.
func deltaVectors(t *testing.T) (all []object) {
	for _, c := range deltaCases() {
		codec, err := schema.For(reflect.TypeOf(c.before))
		must(t, err)
		encode := func(value any) string { return hex.EncodeToString(codec.Append(nil, reflect.ValueOf(value))) }
		before := encode(c.before)
		data := strings.ReplaceAll(c.bytes, " ", "")
		vector := object{"about": c.about, "type": codec.Type, "before": before, "bytes": data}
		all = append(all, vector)

		var value delta.Value
		value.Set(fromHex(t, before))
		r := wire.NewReader(fromHex(t, data))
		changed := value.Apply(codec.Type, delta.Partial, &r)
		if c.after == nil {
			if r.Err() == nil {
				t.Errorf("%s: the delta was taken", c.about)
			}
			continue
		}
		after := encode(c.after)
		vector["after"] = after
		got := hex.EncodeToString(value.Bytes(codec.Type))
		if err := r.End(); err != nil || got != after || changed != (after != before) {
			t.Errorf("%s: got %s, with a change %v and error %v; want %s", c.about, got, changed, err, after)
		}
	}
	return all
}
