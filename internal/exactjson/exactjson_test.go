package exactjson_test

import (
	"encoding/json"
	"math"
	"reflect"
	"testing"

	"github.com/throng/throng/internal/exactjson"
)

func TestOnlyAWideFloatIsWrittenOtherwiseThanByEncodingJSON(t *testing.T) {
	type record struct {
		ID     int64
		Weight *float64
		Hidden float64 `json:"-"`
	}
	for _, c := range []struct {
		value any
		want  string
	}{
		{float64(1<<53 - 1), `9007199254740991`},
		{float64(1 << 53), `9007199254740992.0`},
		{float64(-1 << 53), `-9007199254740992.0`},
		{int64(1 << 53), `9007199254740992`},
		{1e20, `100000000000000000000`},
		{1e21, `1e+21`},
		{[]any{int64(1e18), 1e18, `"1000000000000000000`}, `[1000000000000000000,1000000000000000000.0,"\"1000000000000000000"]`},
		{map[string]record{"a": {1e17, new(1e17), 1e17}}, `{"a":{"ID":100000000000000000,"Weight":100000000000000000.0}}`},
		{json.RawMessage(`1000000000000000000`), `1000000000000000000`},
	} {
		// The second time shows that the first left the value as it was.
		for range 2 {
			got, err := exactjson.Marshal(c.value)
			if err != nil || string(got) != c.want {
				t.Errorf("got %s and %v, want %s", got, err, c.want)
			}
		}
	}
}

func TestOnlyAWideIntegerIsReadAsAnInteger(t *testing.T) {
	for text, want := range map[string]any{
		`9007199254740991`:                 float64(1<<53 - 1),
		`9007199254740992`:                 int64(1 << 53),
		`-9007199254740993`:                int64(-1<<53 - 1),
		`9007199254740992.0`:               float64(1 << 53),
		`9223372036854775807`:              int64(math.MaxInt64),
		`9223372036854775808`:              uint64(1 << 63),
		`18446744073709551616`:             float64(1 << 64),
		`"9007199254740993"`:               "9007199254740993",
		`{"a":[1,{"b":9007199254740993}]}`: map[string]any{"a": []any{1.0, map[string]any{"b": int64(1<<53 + 1)}}},
	} {
		var got any
		err := exactjson.Unmarshal([]byte(text), &got)
		if err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %#v and %v, want %#v", text, got, err, want)
		}
	}
}

func TestWhatEncodingJSONRefusesIsRefused(t *testing.T) {
	for _, text := range []string{`[9007199254740993`, `9007199254740993 1`, `[9007199254740993, 1e999]`} {
		var into any
		if exactjson.Unmarshal([]byte(text), &into) == nil {
			t.Errorf("%s is read as %v", text, into)
		}
	}
	if text, err := exactjson.Marshal([]float64{1e18, math.NaN()}); err == nil {
		t.Errorf("NaN is written as %s", text)
	}
}
