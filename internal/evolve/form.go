package evolve

import (
	"encoding/json"
	"errors"
	"fmt"
	"hash/fnv"
	"reflect"
	"slices"
	"strings"

	"github.com/throng/throng/internal/schema"
)

// Layout describes a kind, a message or a reply as one build has it. The store keeps its JSON, and a record has only the hash of that.
type Layout struct {
	Name  string       `json:"name"`
	Type  *schema.Type `json:"type"`
	Moves []Move       `json:"moves,omitempty"`
}

func (l *Layout) validate() error {
	errs := []error{l.Type.Validate()}
	if slices.ContainsFunc(l.Moves, func(m Move) bool { return len(m.Takes) == 0 }) {
		return errors.New("a migration takes nothing")
	}
	for _, t := range l.taken() {
		errs = append(errs, t.Old.Validate())
		if t.Now != nil {
			errs = append(errs, t.Now.Validate())
		}
	}
	return errors.Join(errs...)
}

// Hash returns the 64-bit FNV-1a hash of some bytes.
func Hash(data []byte) uint64 {
	hash := fnv.New64a()
	_, _ = hash.Write(data)
	return hash.Sum64()
}

// Form is what a build reads a stored value into: its own layout, and its migrations. Another process's has no Go type or functions.
type Form struct {
	Layout
	// Olds has the old struct of each migration, in the order of the layout's Moves.
	Olds []*schema.Type `json:"olds,omitempty"`
	// Transient is for a kind.
	Transient bool `json:"transient,omitempty"`

	hash       uint64
	text       []byte
	goType     reflect.Type
	codec      *schema.Codec
	migrations []Migration
}

// Migration fills in a value from the fields that its type used to have.
type Migration struct {
	// Of is the Go type of a kind, a message or a reply, and Old that of a struct of the old fields.
	Of, Old reflect.Type
	// Apply gets a pointer to each.
	Apply func(old, value any)
	// Restores names the fields that it fills in again, after another build's migration has emptied them.
	Restores []string

	oldCodec *schema.Codec
}

// NewForm returns the form of a Go type, given the codec of its own layout.
func NewForm(name string, goType reflect.Type, codec *schema.Codec) *Form {
	f := &Form{Layout: Layout{Name: name, Type: codec.Type}, goType: goType, codec: codec.WithZones()}
	f.seal()
	return f
}

func (f *Form) seal() {
	f.text, _ = json.Marshal(&f.Layout) // it is plain data
	f.hash = Hash(f.text)
}

// Hash returns that of the form's layout.
func (f *Form) Hash() uint64 { return f.hash }

// GoType returns the type that the form is of.
func (f *Form) GoType() reflect.Type { return f.goType }

// Add gives the form a migration, if that is for its Go type.
func (f *Form) Add(m Migration) (err error) {
	if m.Of != f.goType {
		return nil
	}
	if m.oldCodec, err = schema.For(m.Old); err != nil {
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
	f.seal()
	return nil
}

// Forms is all that one build can read.
type Forms struct {
	// Kinds and Calls go by their own names, and Replies by the names of the calls that they answer.
	Kinds   map[string]*Form `json:"kinds"`
	Calls   map[string]*Form `json:"calls"`
	Replies map[string]*Form `json:"replies"`
	// Dropped has the names of the kinds and messages that the game has given up, and the paths of such fields.
	Dropped []string `json:"dropped"`
}

// NewForms returns those of a build with nothing in it.
func NewForms() *Forms {
	return &Forms{Kinds: map[string]*Form{}, Calls: map[string]*Form{}, Replies: map[string]*Form{}}
}

// All returns the forms, in no order.
func (fs *Forms) All() (all []*Form) {
	for _, group := range [...]map[string]*Form{fs.Kinds, fs.Calls, fs.Replies} {
		for _, f := range group {
			all = append(all, f)
		}
	}
	return all
}

// Hash tells the forms from any that read or write differently.
func (fs *Forms) Hash() uint64 {
	text, _ := json.Marshal(fs) // they are plain data
	return Hash(text)
}

// Layouts returns those that the build writes with, by their hashes.
func (fs *Forms) Layouts() map[uint64][]byte {
	texts := map[uint64][]byte{}
	for _, f := range fs.All() {
		texts[f.hash] = f.text
	}
	return texts
}

// Validate readies the forms that have come from another process, or refuses them.
func (fs *Forms) Validate() error {
	for _, f := range fs.All() {
		if f == nil || len(f.Olds) != len(f.Moves) {
			return errors.New("a description is missing or incomplete")
		}
		errs := []error{f.validate()}
		for _, old := range f.Olds {
			errs = append(errs, old.Validate())
		}
		if err := errors.Join(errs...); err != nil {
			return fmt.Errorf("the description of %s cannot be used: %w", f.Name, err)
		}
		if f.text == nil {
			f.seal()
		}
	}
	return nil
}

// droppedParts returns the parts of a kind, a message or a reply that the game has given up.
func (fs *Forms) droppedParts(name string) (parts []*schema.Type) {
	for _, dropped := range fs.Dropped {
		if path, is := strings.CutPrefix(dropped, name+"."); is {
			parts = append(parts, partAt(strings.Split(path, ".")))
		}
	}
	return parts
}

// CheckDropped refuses to drop what the build still has.
func (fs *Forms) CheckDropped() error {
	var stillThere []string
	for _, f := range fs.All() {
		if slices.Contains(fs.Dropped, f.Name) && (fs.Calls[f.Name] == f || fs.Kinds[f.Name] == f && !f.Transient) {
			stillThere = append(stillThere, f.Name)
		}
		for _, part := range fs.droppedParts(f.Name) {
			if f.has(part) {
				stillThere = append(stillThere, f.pathTo(part))
			}
		}
	}
	if len(stillThere) == 0 {
		return nil
	}
	slices.Sort(stillThere)
	return fmt.Errorf("the game drops %s, and still has that; remove it from the game, or from throng.Drop", strings.Join(slices.Compact(stillThere), ", "))
}

// has reports whether the layout has a field at the end of a part's path.
func (l *Layout) has(part *schema.Type) bool {
	found := pick(asStruct(l.Type), part)
	return found != nil && len(pathOf(found)) >= len(pathOf(part))
}

func (l *Layout) pathTo(part *schema.Type) string {
	return l.Name + "." + strings.Join(pathOf(part), ".")
}
