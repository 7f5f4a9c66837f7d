package evolve

import (
	"slices"

	"github.com/throng/throng/internal/schema"
)

func typesOf(layouts []*Layout) (types []*schema.Type) {
	for _, l := range layouts {
		types = append(types, asStruct(l.Type))
	}
	return types
}

// withoutReusedNames returns a build's type without the former names that mean something else in a stored type.
//
// A record can have a field under both its names. If the stored type has only the new name, and says nothing of the old name, then its build
// forgot the tag, and has carried the old field. Otherwise some build has given the old name to something new.
func withoutReusedNames(own, stored *schema.Type) *schema.Type {
	fields := slices.Clone(innermost(own).Fields)
	storedFields := innermost(stored).Fields
	if len(fields) == 0 {
		return own
	}
	for i, at := range schema.Match(fields, storedFields) {
		if at < 0 {
			continue
		}
		f := &fields[i]
		theirs := &storedFields[at]
		f.Type = withoutReusedNames(f.Type, theirs.Type)
		if theirs.Name == f.Name {
			f.Was = slices.DeleteFunc(slices.Clone(f.Was), func(name string) bool { return schema.Find(storedFields, name) >= 0 })
		}
	}
	return withFields(own, fields...)
}

// withFinishedRenames returns a record's type with the names added that only some third build knows to be the same field's.
// So a build from before a rename, and a build from after the rename's tag was taken out, still read each other's records.
func withFinishedRenames(source, own *schema.Type, relatives []*schema.Type) *schema.Type {
	fields := slices.Clone(innermost(source).Fields)
	ownFields := innermost(own).Fields
	if len(fields) == 0 {
		return source
	}
	places := schema.Match(fields, ownFields)
	for i := range fields {
		f := &fields[i]
		var counterparts []*schema.Type
		for _, relative := range relatives {
			at := schema.Find(innermost(relative).Fields, f.Name)
			if at < 0 {
				continue
			}
			counterpart := innermost(relative).Fields[at : at+1]
			counterparts = append(counterparts, counterpart[0].Type)
			place := schema.Match(counterpart, ownFields)[0]
			if places[i] < 0 && place >= 0 && !slices.Contains(places, place) {
				places[i] = place
				f.Was = append(slices.Clone(f.Was), ownFields[place].Name)
			}
		}
		if places[i] >= 0 {
			f.Type = withFinishedRenames(f.Type, ownFields[places[i]].Type, counterparts)
		}
	}
	return withFields(source, fields...)
}
