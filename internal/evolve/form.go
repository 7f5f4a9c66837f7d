package evolve

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"

	"github.com/throng/throng/internal/schema"
)

// Form is what a build reads a stored value into: its own layout, and its migrations. A form from another process has no Go type or functions.
type Form struct {
	Layout
	// Olds has the old struct of each migration, in the order of the layout's Moves.
	Olds []*schema.Type `json:"olds,omitempty"`
	// Transient marks a kind whose entities are not stored.
	Transient bool `json:"transient,omitempty"`

	hash       uint64
	text       []byte
	goType     reflect.Type
	codec      *schema.Codec
	migrations []Migration
}

// Migration fills in a value from the fields that its type used to have.
type Migration struct {
	// Of is the Go type of a kind, a message or a reply, and Old is the Go type of a struct of the old fields.
	Of, Old reflect.Type
	// Apply gets a pointer to an Old, and a pointer to an Of.
	Apply func(old, value any)
	// Restores names the fields that the migration fills in again, after another build's migration has emptied them.
	Restores []string

	oldCodec *schema.Codec
}

// NewForm returns the form of a Go type, given the codec of its own layout.
func NewForm(name string, goType reflect.Type, codec *schema.Codec) *Form {
	f := &Form{Layout: Layout{Name: name, Type: codec.Type}, goType: goType, codec: codec.WithZones()}
	f.rehash()
	return f
}

func (f *Form) rehash() {
	f.text, _ = json.Marshal(&f.Layout) // it is plain data
	f.hash = Hash(f.text)
}

// Hash returns the hash of the form's layout.
func (f *Form) Hash() uint64 { return f.hash }

// GoType returns the type that the form is of.
func (f *Form) GoType() reflect.Type { return f.goType }

// Add gives the form a migration, if the migration is for the form's Go type.
func (f *Form) Add(m Migration) (err error) {
	if m.Of != f.goType {
		return nil
	}
	m.oldCodec, err = schema.For(m.Old)
	if err != nil {
		return err
	}
	old := m.oldCodec.Type
	if len(old.Fields) == 0 {
		return fmt.Errorf("a migration of %s must take a struct of the old fields", f.Name)
	}
	move := Move{Takes: takenBy(old, asStruct(f.Type))}
	for _, name := range m.Restores {
		path := strings.Split(strings.TrimPrefix(name, f.Name+"."), ".")
		if !f.has(partAt(path)) {
			return fmt.Errorf("a way back for %s says that it fills in %s, and there is no such field", f.Name, name)
		}
		move.Restores = append(move.Restores, path)
	}
	if len(move.Takes) == 0 {
		return fmt.Errorf("a migration of %s takes %v, and %s still has all of that unchanged, so no record could show whether the migration has run; "+
			"remove the old field, or tag it `throng:\"version=2\"` in %s and not in the migration", f.Name, old, f.Name, f.goType.Name())
	}
	f.Moves = append(f.Moves, move)
	f.Olds = append(f.Olds, old)
	f.migrations = append(f.migrations, m)
	f.rehash()
	return nil
}
