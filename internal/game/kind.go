package game

import (
	"fmt"
	"reflect"

	"github.com/throng/throng/geom"
	"github.com/throng/throng/internal/evolve"
	"github.com/throng/throng/internal/pose"
	"github.com/throng/throng/internal/schema"
	"github.com/throng/throng/internal/wire"
)

// KindSpec describes a kind of entity.
type KindSpec struct {
	schema.Kind
	Defaults
	Type reflect.Type
	// Transient kinds are never saved.
	Transient bool
	// Unseen kinds are never sent to gateways.
	Unseen    bool
	Create    Creation
	ClassName string
	Character bool

	// AddKind fills in the rest.

	// Index is the kind's number in this build.
	Index int
	Form  *evolve.Form
	// Codec is that of all the carried fields, as one struct.
	Codec *schema.Codec
	// Carried are the fields that are saved and handed over. Published are those that gateways get: first the ones for clients, and then the beacons.
	Carried, Published []Field
	// StreamFields has the index in the struct of each stream's field.
	StreamFields [][]int
	// These repeat Rotation and Step in the forms that a pose needs on every run.
	WholeRotation, YawRotation bool
	StepsPerMetre              float64
}

// Field is one carried or published field of a kind.
type Field struct {
	Index []int
	// Codec is for workers and the store, and Encode for gateways and clients. Sent is the codec behind Encode, or nil for a beacon.
	Codec, Sent *schema.Codec
	Encode      func([]byte, reflect.Value) []byte
	// CarriedAt is the field's place among the carried fields. It is −1 if the field may be a part of one, or be made of several.
	CarriedAt int
}

// Creation says whether a call on a key that no entity has makes an entity, and where.
type Creation uint8

// The choices of Creation.
const (
	NotCreated Creation = iota
	CreatedNowhere
	CreatedAsSpace
)

// AddKind adds a kind. It returns the members of the kind's struct, or false if the struct cannot be a kind's.
func (s *Spec) AddKind(k *KindSpec) (members []schema.Member, ok bool) {
	members, err := schema.Members(k.Type)
	ok = err == nil
	if s.KindNamed(k.Name) != nil || s.kindOf(k.Type) != nil {
		err = fmt.Errorf("%s is registered twice; if two types share the name, set Kind.Name", k.Name)
	}
	s.Fail(err)

	saved := s.addFields(k, members)
	k.Class = s.class(k.ClassName)
	if k.Character {
		s.Schema.Classes[k.Class].Character = true
	}
	k.Index = len(s.kinds)
	k.StepsPerMetre = 1 / k.Step
	k.WholeRotation = k.Rotation == "whole"
	k.YawRotation = k.Rotation == "yaw"
	s.addKindForm(k, saved)

	s.kinds = append(s.kinds, k)
	s.Schema.Kinds = append(s.Schema.Kinds, k.Kind)
	s.relate()
	return members, ok
}

// addFields sorts a struct's members into the kind's lists, and returns the type under which they are saved.
func (s *Spec) addFields(k *KindSpec, members []schema.Member) (saved *schema.Type) {
	k.Fields = []schema.Field{}
	saved = &schema.Type{Sort: schema.Struct}
	for i, m := range members {
		codec, err := schema.Bind(m.Type, k.Type.FieldByIndex(m.Index).Type, k.Name+"."+m.Name)
		s.Fail(err)
		saved.Fields = append(saved.Fields, schema.Field{Name: m.Name, Type: m.Type, History: m.History})
		field := Field{Index: m.Index, Codec: codec.WithZones(), Sent: codec, Encode: codec.Append, CarriedAt: i}
		k.Carried = append(k.Carried, field)
		switch {
		case m.Delivery.Streams():
			s.Fail(k.addStream(&m))
		case m.Audience != schema.Servers:
			k.Published = append(k.Published, field)
			k.Fields = append(k.Fields, m.Field)
		}
	}
	return saved
}

// KindNamed returns the kind with a name, or nil.
func (s *Spec) KindNamed(name string) *KindSpec {
	for _, k := range s.kinds {
		if k.Name == name {
			return k
		}
	}
	return nil
}

func (s *Spec) kindOf(t reflect.Type) *KindSpec {
	for _, k := range s.kinds {
		if k.Type == t {
			return k
		}
	}
	return nil
}

// AppendCarried appends all the carried fields of one of the kind's structs.
func (k *KindSpec) AppendCarried(b []byte, state reflect.Value) []byte {
	for i := range k.Carried {
		f := &k.Carried[i]
		b = f.Codec.Append(b, state.FieldByIndex(f.Index))
	}
	return b
}

// ReadCarried undoes AppendCarried.
func (k *KindSpec) ReadCarried(data []byte, state reflect.Value) error {
	r := wire.NewReader(data)
	for _, f := range k.Carried {
		f.Codec.Read(&r, state.FieldByIndex(f.Index))
	}
	return r.End()
}

// Reaches reports whether an entity of the kind can be at a position. It is false for NaN too.
func (k *KindSpec) Reaches(p geom.Vec3) bool {
	limit := k.Step * pose.MaxSteps
	return p.X <= limit && p.X >= -limit && p.Y <= limit && p.Y >= -limit && p.Z <= limit && p.Z >= -limit
}

// Unreachable returns the error for a position that Reaches has refused.
func (k *KindSpec) Unreachable(p geom.Vec3) error {
	return fmt.Errorf("the position %v is refused: each axis must be a number within %.0f km of the origin", p, k.Step*pose.MaxSteps/1000)
}
