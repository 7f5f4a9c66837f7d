package evolve

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/throng/throng/internal/schema"
)

// Forms is all that one build can read.
type Forms struct {
	// Kinds and Calls go by their own names, and Replies by the names of the calls that they answer.
	Kinds   map[string]*Form `json:"kinds"`
	Calls   map[string]*Form `json:"calls"`
	Replies map[string]*Form `json:"replies"`
	// Dropped has the names of the kinds and messages that the game has given up, and the paths of such fields.
	Dropped []string `json:"dropped"`
}

// NewForms returns the forms of a build with nothing in it.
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

// Hash differs between any two sets of forms that read or write differently.
func (fs *Forms) Hash() uint64 {
	text, _ := json.Marshal(fs) // they are plain data
	return Hash(text)
}

// Layouts returns the layouts that the build writes with, by their hashes.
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
			f.rehash()
		}
	}
	return nil
}

// droppedParts returns the parts of a kind, a message or a reply that the game has given up.
func (fs *Forms) droppedParts(name string) (parts []*schema.Type) {
	for _, dropped := range fs.Dropped {
		if path, found := strings.CutPrefix(dropped, name+"."); found {
			parts = append(parts, partAt(strings.Split(path, ".")))
		}
	}
	return parts
}

// CheckDropped refuses to drop what the build still has.
func (fs *Forms) CheckDropped() error {
	var stillThere []string
	for _, f := range fs.All() {
		stored := fs.Calls[f.Name] == f || fs.Kinds[f.Name] == f && !f.Transient
		if stored && slices.Contains(fs.Dropped, f.Name) {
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
