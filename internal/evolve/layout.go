package evolve

import (
	"encoding/json"
	"errors"
	"hash/fnv"
	"slices"
	"strings"

	"github.com/throng/throng/internal/schema"
)

// Layout describes a kind, a message or a reply as one build has it. The store keeps its JSON, and a record has only the hash of that JSON.
type Layout struct {
	Name  string       `json:"name"`
	Type  *schema.Type `json:"type"`
	Moves []Move       `json:"moves,omitempty"`
}

// parseLayout reads a layout's JSON, and reports whether it is valid and has the expected hash.
func parseLayout(text []byte, hash uint64) (_ *Layout, sound bool) {
	l := &Layout{}
	if Hash(text) != hash || json.Unmarshal(text, l) != nil {
		return nil, false
	}
	return l, l.validate() == nil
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

// has reports whether the layout has a field at the end of a part's path.
func (l *Layout) has(part *schema.Type) bool {
	found := pick(asStruct(l.Type), part)
	return found != nil && len(pathOf(found)) >= len(pathOf(part))
}

func (l *Layout) pathTo(part *schema.Type) string {
	return l.Name + "." + strings.Join(pathOf(part), ".")
}
