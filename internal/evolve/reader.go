package evolve

import (
	"errors"
	"fmt"
	"slices"

	"github.com/throng/throng/internal/delta"
	"github.com/throng/throng/internal/record"
	"github.com/throng/throng/internal/schema"
	"github.com/throng/throng/internal/wire"
)

// ErrDropped says that the game has declared a record's kind or message dropped.
var ErrDropped = errors.New("the game has dropped it")

// Reader reads what any build has stored, as one build would. It is for one goroutine.
type Reader struct {
	catalog *Catalog
	forms   *Forms
	plans   map[planKey]planned
	// known is how many layouts the catalog had when the plans were made.
	known int
}

type planKey struct {
	form    *Form
	stored  uint64
	carried string
}

type planned struct {
	*plan
	err error
}

// NewReader returns the reader of a build. It adds that build's layouts to the catalog.
func NewReader(catalog *Catalog, forms *Forms) *Reader {
	catalog.Add(forms.Layouts())
	return &Reader{catalog: catalog, forms: forms, plans: map[planKey]planned{}}
}

// formFor returns the form that has a stored layout's name.
func (r *Reader) formFor(among map[string]*Form, noun string, hash uint64) (*Form, error) {
	stored, err := r.catalog.Layout(hash)
	switch {
	case err != nil:
		return nil, err
	case among[stored.Name] != nil:
		return among[stored.Name], nil
	case slices.Contains(r.forms.Dropped, stored.Name):
		return nil, ErrDropped
	}
	return nil, &schema.FieldError{Path: stored.Name, Problem: "is not a " + noun + " that this build has", Unknown: true}
}

func (r *Reader) plan(form *Form, hash uint64, carried []byte) (*plan, error) {
	if r.known != r.catalog.Len() {
		r.known = r.catalog.Len()
		clear(r.plans)
	}
	key := planKey{form: form, stored: hash, carried: string(carried)}
	p, made := r.plans[key]
	if !made {
		p.plan, p.err = r.newPlan(form, hash, carried)
		r.plans[key] = p
	}
	return p.plan, p.err
}

func (r *Reader) newPlan(form *Form, hash uint64, described []byte) (*plan, error) {
	stored, err := r.catalog.Layout(hash)
	if err != nil {
		return nil, err
	}
	carried := &schema.Type{Sort: schema.Struct}
	if described != nil {
		carried, err = schema.ParseType(described)
		if err != nil {
			return nil, fmt.Errorf("what it carries is damaged: %w", err)
		}
	}
	return newPlan(form, stored, carried, r.forms.droppedParts(form.Name), r.catalog.named[stored.Name])
}

// read converts a value. With whole, it refuses a value that has anything but zeros in a field that the form lacks.
func (r *Reader) read(form *Form, v record.Value, carried record.Carried, whole bool) (Reading, error) {
	if v.Layout == form.hash && carried.Type == nil {
		return Reading{Form: form, data: v.Data}, nil
	}
	p, err := r.plan(form, v.Layout, carried.Type)
	if err != nil {
		return Reading{}, err
	}
	source, err := p.gather(v.Data, carried.Data)
	if err != nil {
		return Reading{}, err
	}
	return p.read(source, whole)
}

// Fields reads the fields of an entity, live or stored.
func (r *Reader) Fields(fields record.Value, carried record.Carried) (Reading, error) {
	form, err := r.formFor(r.forms.Kinds, "kind", fields.Layout)
	if err != nil {
		return Reading{}, err
	}
	return r.read(form, fields, carried, false)
}

// applyDeltas returns an entity's fields as its last addition left them.
func (r *Reader) applyDeltas(e *record.Entity) (record.Value, error) {
	layout, err := r.catalog.Layout(e.Fields.Layout)
	if err != nil {
		return record.Value{}, err
	}
	if err := layout.Type.Whole(e.Fields.Data); err != nil {
		return record.Value{}, fmt.Errorf("its fields: %w", err)
	}
	var fields delta.Value
	fields.Set(e.Fields.Data)
	for _, data := range e.Deltas {
		in := wire.NewReader(data)
		fields.Apply(layout.Type, delta.Partial, &in)
		if err := in.End(); err != nil {
			return record.Value{}, fmt.Errorf("a change to its fields: %w", err)
		}
	}
	return record.Value{Layout: e.Fields.Layout, Data: fields.Bytes(layout.Type)}, nil
}

// Stored is Fields for an entity in the store. An entity whose kind has become transient stays there.
func (r *Reader) Stored(e *record.Entity) (Reading, error) {
	name := r.catalog.Name(e.Fields.Layout)
	if form := r.forms.Kinds[name]; form != nil && form.Transient {
		if slices.Contains(r.forms.Dropped, name) {
			return Reading{}, ErrDropped
		}
		return Reading{}, &schema.FieldError{Path: name, Problem: "is a transient kind in this build", Unknown: true}
	}
	if len(e.Deltas) > 0 {
		fields, err := r.applyDeltas(e)
		if err != nil {
			return Reading{}, err
		}
		return r.Fields(fields, e.Carried)
	}
	if e.Remainder == nil {
		return r.Fields(e.Fields, e.Carried)
	}
	carried, err := r.fromRemainder(e)
	if err != nil {
		return Reading{}, err
	}
	return r.Fields(e.Fields, carried)
}

// fromRemainder returns the fields that a record of format 1 has from a build with more fields.
func (r *Reader) fromRemainder(e *record.Entity) (carried record.Carried, _ error) {
	stored, errStored := r.catalog.Layout(e.Fields.Layout)
	wider, errWider := r.catalog.Layout(e.Remainder.Layout)
	if err := errors.Join(errStored, errWider); err != nil {
		return carried, err
	}
	values, err := split(wider.Type, e.Remainder.Data)
	var fields []schema.Field
	for i, f := range wider.Type.Fields {
		if schema.Find(stored.Type.Fields, f.Name) < 0 {
			fields = append(fields, f)
			carried.Data = append(carried.Data, values[i]...)
		}
	}
	carried.Type = schema.AppendType(nil, &schema.Type{Sort: schema.Struct, Fields: fields})
	return carried, err
}

// Accepts returns why a live entity could not be read, or nil. It asks for the entity's bytes only if the answer depends on them.
func (r *Reader) Accepts(layout uint64, carry *Carry, fields func() []byte) error {
	form, err := r.formFor(r.forms.Kinds, "kind", layout)
	if err != nil {
		return err
	}
	var described []byte
	if carry != nil {
		described = carry.described
	}
	p, err := r.plan(form, layout, described)
	if err != nil || !p.narrows || fields == nil {
		return err
	}
	_, err = r.read(form, record.Value{Layout: layout, Data: fields()}, carry.Stored(), false)
	return err
}

// Message reads the message of a timer, a job or a call. A message cannot carry anything past its handler, so a message that has
// a value in a field which this build lacks is itself unknown.
func (r *Reader) Message(message record.Value) (Reading, error) {
	form, err := r.formFor(r.forms.Calls, "message", message.Layout)
	if err != nil {
		return Reading{}, err
	}
	return r.read(form, message, record.Carried{}, true)
}

// Reply reads an answer to a call with some name. With whole, it is as strict as Message.
func (r *Reader) Reply(call string, reply record.Value, whole bool) (Reading, error) {
	form := r.forms.Replies[call]
	if form == nil {
		return Reading{}, &schema.FieldError{Path: call, Problem: "is not a message that this build answers", Unknown: true}
	}
	return r.read(form, reply, record.Carried{}, whole)
}

// Unmatched returns the paths of the fields that a form's migrations would take, for each migration that matches no layout in the store.
func (r *Reader) Unmatched(form *Form) (paths []string) {
	for i, move := range form.Moves {
		matches := func(l *Layout) bool { return len(move.Takes.dueFrom(form.Olds[i], asStruct(l.Type))) > 0 }
		if !slices.ContainsFunc(r.catalog.named[form.Name], matches) {
			paths = append(paths, form.pathTo(move.Takes[0].Old))
		}
	}
	return paths
}
