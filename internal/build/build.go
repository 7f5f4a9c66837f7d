// Package build describes one build of a game, as far as other processes depend on it. It says whether two builds
// can run side by side, and turns one's fields into the other's.
package build

import (
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/throng/throng/internal/protocol"
	"github.com/throng/throng/internal/schema"
	"github.com/throng/throng/internal/wire"
)

// Build is what a process tells another when they meet.
type Build struct {
	Game string
	// Fixed has the parts that must be the same in both, each by a name that an operator would know.
	Fixed map[string]string
	Kinds []Kind
	// Layouts are those that its entities are written with.
	Layouts map[uint64][]byte
}

// Kind is the fields of one kind that cross seams, and those that clients get.
type Kind struct {
	Name          string
	Carried, Sent []schema.Field
}

// Check returns why another build cannot run beside this one, or nil.
func (b *Build) Check(other *Build) error {
	if other.Game != b.Game {
		return fmt.Errorf("it runs the game %q, and this is %q", other.Game, b.Game)
	}
	const cure = "builds can run side by side only if they differ by added fields, so stop the cluster for this change"
	for _, part := range slices.Sorted(maps.Keys(b.Fixed)) {
		if b.Fixed[part] != other.Fixed[part] {
			return fmt.Errorf("its build differs from this one in %s; %s", part, cure)
		}
	}
	if len(other.Kinds) != len(b.Kinds) {
		return fmt.Errorf("its build has other kinds; %s", cure)
	}
	for i, k := range b.Kinds {
		if err := other.Kinds[i].validate(); err != nil {
			return fmt.Errorf("its description of %s cannot be used: %w", k.Name, err)
		}
		if ours, theirs := lacking(other.Kinds[i].Carried, k.Carried), lacking(k.Carried, other.Kinds[i].Carried); ours != "" && theirs != "" {
			return fmt.Errorf("its build has changed or replaced %s.%s; %s", k.Name, ours, cure)
		}
	}
	return nil
}

// validate refuses fields that could not be read, matched by name, or filled with zeros.
func (k *Kind) validate() error {
	for _, fields := range [][]schema.Field{k.Carried, k.Sent} {
		for i, f := range fields {
			if err := f.Type.Validate(); err != nil {
				return err
			}
			if indexOf(fields, f.Name) != i {
				return fmt.Errorf("two fields are named %q", f.Name)
			}
		}
	}
	// Only the carried fields are compared with the other build's.
	if name := lacking(k.Carried, k.Sent); name != "" {
		return fmt.Errorf("%s is not sent as it is carried", name)
	}
	if sent := (schema.Type{Sort: schema.Struct, Fields: k.Sent}); sent.Least() > protocol.MaxValue {
		return fmt.Errorf("its replicated fields take more than %d bytes", protocol.MaxValue)
	}
	return nil
}

// lacking names the first of want that have lacks.
func lacking(have, want []schema.Field) string {
	for _, f := range want {
		if i := indexOf(have, f.Name); i < 0 || !reflect.DeepEqual(have[i].Type, f.Type) {
			return f.Name
		}
	}
	return ""
}

func indexOf(fields []schema.Field, name string) int {
	return slices.IndexFunc(fields, func(f schema.Field) bool { return f.Name == name })
}

// Dialect turns one build's fields into another's, for each kind. It is nil if they are the same.
type Dialect []struct{ Carried, Sent Mapping }

// Between returns the dialect of two builds that have passed Check.
func Between(from, to *Build) Dialect {
	d, same := make(Dialect, len(to.Kinds)), true
	name := func(a, b schema.Field) bool { return a.Name == b.Name }
	for i, k := range to.Kinds {
		d[i].Carried, d[i].Sent = Mapping{from.Kinds[i].Carried, k.Carried}, Mapping{from.Kinds[i].Sent, k.Sent}
		same = same && slices.EqualFunc(from.Kinds[i].Carried, k.Carried, name) && slices.EqualFunc(from.Kinds[i].Sent, k.Sent, name)
	}
	if same {
		return nil
	}
	return d
}

// Mapping matches two lists of fields by name.
type Mapping struct{ From, To []schema.Field }

// Index returns a field's place in To, or -1. Places beyond the end of From are as far beyond that of To.
func (m *Mapping) Index(i int) int {
	if i >= len(m.From) {
		return i - len(m.From) + len(m.To)
	}
	return indexOf(m.To, m.From[i].Name)
}

// Values returns the values of To, given a reader of those of From. Any that From lacks are zero.
func (m *Mapping) Values(next func(*schema.Type) []byte) [][]byte {
	values := make([][]byte, len(m.To))
	for i, f := range m.From {
		if value, at := next(f.Type), m.Index(i); at >= 0 {
			values[at] = value
		}
	}
	for i, f := range m.To {
		if values[i] == nil {
			values[i] = f.Type.AppendZero(nil)
		}
	}
	return values
}

// Convert turns the values of From, end to end, into those of To.
func (m *Mapping) Convert(data []byte) []byte {
	r := wire.NewReader(data)
	return slices.Concat(m.Values(func(t *schema.Type) []byte { return t.Take(&r) })...)
}
