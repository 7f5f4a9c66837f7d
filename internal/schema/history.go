package schema

import (
	"fmt"
	"go/token"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// History is what a field's `throng` tag says of earlier builds.
type History struct {
	// Was has the names that the field has had.
	Was []string `json:"was,omitempty"`
	// Version counts the times that its meaning has changed. It is 0 for the first meaning, which the tag calls version 1.
	Version int `json:"version,omitempty"`
}

func parseHistory(tag reflect.StructTag) (h History, _ error) {
	value, tagged := tag.Lookup("throng")
	if !tagged {
		return h, nil
	}
	for part := range strings.SplitSeq(value, ",") {
		key, argument, _ := strings.Cut(strings.TrimSpace(part), "=")
		version, err := strconv.ParseUint(argument, 10, 16)
		switch {
		case key == "was" && token.IsIdentifier(argument) && token.IsExported(argument):
			h.Was = append(h.Was, argument)
		case key == "version" && err == nil && version > 0:
			h.Version = int(version) - 1
		default:
			return h, fmt.Errorf("the tag `throng:%q` is unknown; use \"was=OldName\", \"version=2\", or both with a comma between", value)
		}
	}
	return h, nil
}

// checkFormerNames refuses a name that two fields of one struct have or had, since a stored value could then be either's.
func checkFormerNames(members []Member, path string) error {
	for i, m := range members {
		for j, other := range members {
			if i != j && slices.ContainsFunc(m.Was, other.Answers) {
				return fmt.Errorf("%s.%s says that it had a name which %s has or had too; remove the tag once no stored record needs it", path, m.Name, other.Name)
			}
		}
	}
	return nil
}

// Answers reports whether a field has a name, or had it.
func (f *Field) Answers(name string) bool { return f.Name == name || slices.Contains(f.Was, name) }

// Find returns the index of the field that has a name, or else of a field that had the name, or −1.
func Find(fields []Field, name string) int {
	if i := slices.IndexFunc(fields, func(f Field) bool { return f.Name == name }); i >= 0 {
		return i
	}
	return slices.IndexFunc(fields, func(f Field) bool { return f.Answers(name) })
}

// Match returns, for each of one build's fields, the index of the field that it is in another build, or −1.
// The same name counts first, and then any name that either had.
func Match(from, to []Field) []int {
	places := make([]int, len(from))
	for i := range from {
		f := &from[i]
		places[i] = Find(to, f.Name)
		for _, former := range f.Was {
			if places[i] < 0 {
				places[i] = Find(to, former)
			}
		}
	}
	return places
}
