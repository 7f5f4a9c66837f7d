// Package exactjson is encoding/json for values whose 64-bit numbers must not change: claims, and what a game shares.
//
// A number is wide if it is 2^53 or more from zero, where a float64 no longer tells each integer from the next. In the
// text, a wide integer is digits alone, and a wide float has a fraction or an exponent. So a reader that has no type for a
// number can still tell which it is. The package knows nothing of what the values mean.
package exactjson

import (
	"bytes"
	"encoding/json"
	"errors"
	"math"
	"reflect"
	"regexp"
	"strconv"
)

const leastWide = 1 << 53

var (
	// mayBeWide matches any text that has a wide integer in it, and little else.
	mayBeWide = regexp.MustCompile(`(^|[^.\d])\d{16}`)
	// literals matches JSON's numbers, and its strings so that no digit in a string is taken for a number.
	literals = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|-?\d[\d.eE+-]*`)
)

// Marshal is [json.Marshal], but adds ".0" to each wide float that would otherwise be read as an integer.
func Marshal(value any) ([]byte, error) {
	text, err := json.Marshal(value)
	if err != nil || !mayBeWide.Match(text) {
		return text, err
	}
	// encoding/json has no hook for floats. They are the literals that differ in a copy whose wide floats are negated.
	negator := walker{visit: negateWideFloat, copies: true}
	negator.walk(reflect.ValueOf(&value).Elem())
	negatedText, err := json.Marshal(value)
	if err != nil {
		return nil, err
	}
	negated := literals.FindAll(negatedText, -1)
	if len(negated) != len(literals.FindAll(text, -1)) {
		return text, nil // a type that marshals itself has written something else this time
	}
	return literals.ReplaceAllFunc(text, func(literal []byte) []byte {
		other := negated[0]
		negated = negated[1:]
		_, wide := wideInteger(string(literal))
		if wide && areOpposite(string(literal), string(other)) {
			return []byte(string(literal) + ".0")
		}
		return literal
	}), nil
}

func negateWideFloat(v reflect.Value) {
	if v.CanFloat() && math.Abs(v.Float()) >= leastWide {
		v.SetFloat(-v.Float())
	}
}

func areOpposite(a, b string) bool { return a == "-"+b || b == "-"+a }

// Unmarshal is [json.Unmarshal], but a wide integer that goes into an interface is an int64, or a uint64 if it is too large
// for that. Any other number there is a float64, as ever.
func Unmarshal(text []byte, into any) error {
	if !mayBeWide.Match(text) || !json.Valid(text) {
		return json.Unmarshal(text, into)
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	failure := decoder.Decode(into)
	converter := walker{visit: func(v reflect.Value) { failure = errors.Join(failure, convertNumber(v)) }}
	converter.walk(reflect.ValueOf(&into).Elem())
	return failure
}

// convertNumber replaces a json.Number that is in an interface. A number that no float64 can hold becomes nil.
func convertNumber(v reflect.Value) error {
	if v.Kind() != reflect.Interface || v.Type().NumMethod() > 0 {
		return nil
	}
	number, isNumber := v.Interface().(json.Number)
	if !isNumber {
		return nil
	}
	if integer, wide := wideInteger(number.String()); wide {
		v.Set(reflect.ValueOf(integer))
		return nil
	}
	float, err := number.Float64()
	if err != nil {
		v.SetZero()
		return err
	}
	v.Set(reflect.ValueOf(float))
	return nil
}

// wideInteger returns a literal as an int64 or a uint64, and reports whether it is a wide integer that fits in either.
func wideInteger(literal string) (integer any, wide bool) {
	if n, err := strconv.ParseInt(literal, 10, 64); err == nil {
		return n, n >= leastWide || n <= -leastWide
	}
	n, err := strconv.ParseUint(literal, 10, 64)
	return n, err == nil
}
