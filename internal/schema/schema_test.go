package schema_test

import (
	"bytes"
	"reflect"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/throng/throng"
	"github.com/throng/throng/internal/schema"
	"github.com/throng/throng/internal/wire"
)

func codecFor[T any](t rapid.TB) *schema.Codec {
	c, err := schema.For(reflect.TypeFor[T]())
	if err != nil {
		t.Fatal(err)
	}
	return c
}

type sample struct {
	Flag bool
	N    int8
	F    float32
	When time.Time
	Pair [2]uint16
	Rows throng.Map[string, [][]byte]
}

// Whatever Check lets through must decode, and encode again to something that it lets through.
func FuzzCheckedBytesDecode(f *testing.F) {
	c := codecFor[sample](f)
	seed := sample{true, -3, 1.5, time.Unix(1e9, 5), [2]uint16{1, 300}, throng.Map[string, [][]byte]{}}
	seed.Rows.Set("a", [][]byte{{1}, nil})
	seed.Rows.Set("b", nil)
	whole := c.Append(nil, reflect.ValueOf(seed))
	for n := range len(whole) + 1 {
		f.Add(whole[:n])
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if err := c.Type.Check(data); err != nil {
			if bytes.Equal(data, whole) {
				t.Fatal(err)
			}
			return
		}
		var v sample
		r := wire.NewReader(data)
		c.Type.Value(&r)
		if err := c.Decode(data, reflect.ValueOf(&v).Elem()); err != nil || r.End() != nil {
			t.Fatal(err, r.Err())
		}
		if err := c.Type.Check(c.Append(nil, reflect.ValueOf(v))); err != nil {
			t.Fatal(err)
		}
	})
}
