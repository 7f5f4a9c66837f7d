package schema

import (
	"fmt"
	"slices"
)

// FieldError says why one build's value cannot be another's.
type FieldError struct {
	// Path names the field, from its kind or message down.
	Path string
	// Problem follows the path in a sentence. It is the same for every value that has the problem.
	Problem string
	// Unknown says that the other build has no such field.
	Unknown bool
}

func (e *FieldError) Error() string { return e.Path + " " + e.Problem }

// Conversion turns the bytes of one Type into those of another, with nothing changed or cut off. Fields match as [Match] says,
// and a field with no name is passed over. A field that only the second type has is zero.
type Conversion struct {
	// Same says that the two types differ in nothing but names, so that the bytes stay as they are.
	Same bool
	// Narrows says that some values do not fit. Alters says that a field has another name or type.
	Narrows, Alters bool
	// Unknown has the paths of the fields that only the first type has.
	Unknown []string

	from, to  *Type
	path      string
	key, elem *Conversion
	fields    []fieldConversion // one for each of from.Fields
}

// fieldConversion has no conversion for a field that is left behind.
type fieldConversion struct {
	*Conversion
	at      int  // the field's index in the second type, or −1
	unknown bool // the field has a name, and the second type lacks it
}

// Convert returns the conversion between two valid types, or a [*FieldError] if they are of different sorts of thing.
func Convert(from, to *Type, path string) (*Conversion, error) {
	c := &Conversion{from: from, to: to, path: path}
	c.Same = from.Sort == to.Sort && from.Bits == to.Bits && from.Len == to.Len
	c.Alters = !c.Same
	var err error
	switch {
	case c.Same && (from.Sort == Bool || from.Sort == Time), from.isText() && to.isText():
	case from.isNumber() && to.isNumber():
		c.Narrows = !widens(from, to)
	case from.Sort == Struct && to.Sort == Struct:
		err = c.addFields()
	case from.Sort == Map && to.Sort == Map:
		c.key, err = c.addPart(from.Key, to.Key, path+"'s key")
		if err == nil {
			c.elem, err = c.addPart(from.Elem, to.Elem, path)
		}
	case from.listElem() != nil && to.listElem() != nil:
		c.Narrows = to.Sort == Array && (from.Sort != Array || from.Len > to.Len)
		c.elem, err = c.addPart(from.listElem(), to.listElem(), path)
	default:
		err = &FieldError{Path: path, Problem: fmt.Sprintf("is stored as %v, which cannot be read as %v", from, to)}
	}
	if err != nil {
		return nil, err
	}
	return c, nil
}

var byteType = &Type{Sort: Uint, Bits: 8}

func (t *Type) isText() bool { return t.Sort == String || t.Sort == Bytes }

// listElem returns the type of a list's elements, or nil for any other type.
func (t *Type) listElem() *Type {
	switch t.Sort {
	case Array, Slice:
		return t.Elem
	case Bytes:
		return byteType
	default:
		return nil
	}
}

func (c *Conversion) addPart(from, to *Type, path string) (*Conversion, error) {
	part, err := Convert(from, to, path)
	if err != nil {
		return nil, err
	}
	c.Same = c.Same && part.Same
	c.Narrows = c.Narrows || part.Narrows
	c.Alters = c.Alters || part.Alters
	c.Unknown = append(c.Unknown, part.Unknown...)
	return part, nil
}

func (c *Conversion) addFields() error {
	places := Match(c.from.Fields, c.to.Fields)
	c.Same = len(c.from.Fields) == len(c.to.Fields)
	for i, at := range places {
		f := &c.from.Fields[i]
		field := fieldConversion{at: at, unknown: at < 0 && f.Name != ""}
		c.Same = c.Same && at == i
		if field.unknown {
			c.Unknown = append(c.Unknown, c.path+"."+f.Name)
		}
		if at >= 0 {
			var err error
			field.Conversion, err = c.addField(f, &c.to.Fields[at])
			if err != nil {
				return err
			}
			// A build that forgot to say that a field was renamed has left two fields that become one.
			c.Narrows = c.Narrows || slices.Contains(places[:i], at)
		}
		c.fields = append(c.fields, field)
	}
	return nil
}

func (c *Conversion) addField(from, to *Field) (*Conversion, error) {
	path := c.path + "." + from.Name
	if from.Version != to.Version {
		problem := fmt.Sprintf("is stored in version %d, and this build has version %d", from.Version+1, to.Version+1)
		return nil, &FieldError{Path: path, Problem: problem}
	}
	c.Alters = c.Alters || from.Name != to.Name
	return c.addPart(from.Type, to.Type, path)
}
