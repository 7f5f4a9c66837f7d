package schema

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/big"
	"reflect"

	"github.com/throng/throng/internal/wire"
)

func (t *Type) isNumber() bool { return t.Sort == Int || t.Sort == Uint || t.Sort == Float }

// digits returns how many bits of a whole number's size a type holds exactly.
func (t *Type) digits() int {
	switch {
	case t.Sort == Int:
		return t.Bits - 1
	case t.Sort == Uint:
		return t.Bits
	case t.Bits == 32:
		return 24
	default:
		return 53
	}
}

// widens reports whether every value of one type of number is a value of another.
func widens(from, to *Type) bool {
	switch {
	case from.Sort == Float && to.Sort != Float, from.Sort == Int && to.Sort == Uint:
		return false
	default:
		return from.digits() <= to.digits()
	}
}

// number is a value of any type of number. Its exact value is nil for NaN.
type number struct{ exact *big.Float }

func readNumber(t *Type, r *wire.Reader) number {
	switch t.Sort {
	case Int:
		return number{new(big.Float).SetInt64(t.readInt(r))}
	case Uint:
		return number{new(big.Float).SetUint64(t.readUint(r))}
	default:
		if f := t.readFloat(r); !math.IsNaN(f) {
			return number{big.NewFloat(f)}
		}
		return number{}
	}
}

// append appends the number as a value of type t, and reports whether that type holds the number exactly.
func (n number) append(b []byte, t *Type) (_ []byte, fits bool) {
	switch {
	case n.exact == nil && t.Sort == Float:
		return t.appendFloat(b, math.NaN()), true
	case n.exact == nil, t.Sort != Float && !n.exact.IsInt():
		return b, false
	case t.Sort == Int:
		v, accuracy := n.exact.Int64()
		spare := 64 - t.Bits
		return binary.AppendVarint(b, v), accuracy == big.Exact && v<<spare>>spare == v
	case t.Sort == Uint:
		v, accuracy := n.exact.Uint64()
		return binary.AppendUvarint(b, v), accuracy == big.Exact && v>>t.Bits == 0
	default:
		f, accuracy := n.exact.Float64()
		return t.appendFloat(b, f), accuracy == big.Exact && (t.Bits == 64 || float64(float32(f)) == f)
	}
}

func (t *Type) appendFloat(b []byte, f float64) []byte {
	if t.Bits == 32 {
		return binary.LittleEndian.AppendUint32(b, math.Float32bits(float32(f)))
	}
	return binary.LittleEndian.AppendUint64(b, math.Float64bits(f))
}

func numberOf(v reflect.Value) number {
	switch {
	case v.CanInt():
		return number{new(big.Float).SetInt64(v.Int())}
	case v.CanUint():
		return number{new(big.Float).SetUint64(v.Uint())}
	case math.IsNaN(v.Float()):
		return number{}
	}
	return number{big.NewFloat(v.Float())}
}

func (c *Codec) readOtherNumber(r *wire.Reader, v reflect.Value) {
	if c.Type.Sort == Float {
		v.SetFloat(c.Type.readFloat(r))
		return
	}
	n := readNumber(c.Type, r)
	data, fits := n.append(nil, c.ownNumber)
	if !fits {
		r.Fail(fmt.Errorf("%s does not fit in a %v", n.exact.Text('f', 0), v.Type()))
		return
	}
	_ = (&Codec{Type: c.ownNumber}).Decode(data, v) // the data has just been written, so it is sound
}
