package schema_test

import (
	"fmt"
	"math"
	"reflect"
	"strings"
	"testing"

	"github.com/throng/throng/internal/schema"
)

// convert returns a value as another type has it, or the error.
func convert(t *testing.T, value, as any) string {
	from, errFrom := schema.For(reflect.TypeOf(value))
	to, errTo := schema.For(reflect.TypeOf(as))
	if errFrom != nil || errTo != nil {
		t.Fatal(errFrom, errTo)
	}
	parsed, err := schema.ParseType(schema.AppendType(nil, from.Type))
	if err != nil || !reflect.DeepEqual(parsed, from.Type) {
		t.Fatalf("the short form of %v gives %v, %v", from.Type, parsed, err)
	}
	c, err := schema.Convert(from.Type, to.Type, "X")
	if err != nil {
		return err.Error()
	}
	data, err := c.ApplyWhole(from.Append(nil, reflect.ValueOf(value)))
	if err != nil {
		if !c.Narrows && len(c.Unknown) == 0 {
			t.Errorf("a conversion that is said to widen gives %v", err)
		}
		return err.Error()
	}
	result := reflect.New(reflect.TypeOf(as)).Elem()
	if err := to.Decode(data, result); err != nil {
		t.Fatal(err)
	}
	return fmt.Sprint("= ", result)
}

func TestAConversionChangesNoValue(t *testing.T) {
	type (
		ab      struct{ A, B int }
		renamed struct {
			C int64 `throng:"was=A"`
			B int
		}
		ac        struct{ A, C int }
		versioned struct {
			A int `throng:"version=2"`
		}
	)
	for _, c := range []struct {
		value, as any
		want      string
	}{
		{int32(-5), int64(0), "= -5"},
		{int64(127), int8(0), "= 127"},
		{int64(128), int8(0), "does not fit"},
		{-1, uint64(0), "does not fit"},
		{uint64(math.MaxUint64), int64(0), "does not fit"},
		{int64(1<<53 + 1), 0.0, "does not fit"},
		{int32(1<<24 + 1), 0.0, "= 1.6777217e+07"},
		{3.0, uint8(0), "= 3"},
		{3.5, 0, "does not fit"},
		{math.Inf(1), 0, "does not fit"},
		{math.NaN(), float32(0), "= NaN"},
		{0.1, float32(0), "does not fit"},
		{"hi", []byte{}, "= [104 105]"},
		{[]byte{200, 1}, []uint16{}, "= [200 1]"},
		{[]uint16{200, 1}, []byte{}, "= [200 1]"},
		{[]uint16{256}, []byte{}, "does not fit"},
		{[2]int{1, 2}, [3]int{}, "= [1 2 0]"},
		{[3]int{1, 2, 0}, [2]int{}, "= [1 2]"},
		{[3]int{1, 2, 3}, [2]int{}, "more than the 2 elements"},
		{[]int{1, 0, 0}, [2]int{}, "more than the 2 elements"},
		{true, 0, "cannot be read as"},
		{"1", 0, "cannot be read as"},
		{ab{1, 2}, renamed{}, "= {1 2}"},
		{renamed{1, 2}, ab{}, "= {1 2}"},
		{ac{A: 1}, renamed{}, "= {1 0}"},
		{ac{1, 2}, renamed{}, "both its old name and its new one"},
		{ab{A: 1}, ac{}, "= {1 0}"},
		{[]ab{{1, 2}}, []ac{}, "X.B is not a field"},
		{ab{}, versioned{}, "X.A is stored in version 1"},
	} {
		if got := convert(t, c.value, c.as); !strings.Contains(got, c.want) {
			t.Errorf("%#v as a %T gives %s; want %s", c.value, c.as, got, c.want)
		}
	}
}

func TestAWrongHistoryIsRefused(t *testing.T) {
	for want, value := range map[string]any{
		"is unknown": struct {
			A int `throng:"was:B"`
		}{},
		"version=2": struct {
			A int `throng:"version=0"`
		}{},
		"has or had too": struct {
			A int `throng:"was=B"`
			B int
		}{},
	} {
		if _, err := schema.Describe(reflect.TypeOf(value)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%T gives %v", value, err)
		}
	}
}
