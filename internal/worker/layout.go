package worker

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash/fnv"
	"reflect"
	"slices"

	"github.com/throng/throng/internal/schema"
	"github.com/throng/throng/internal/wire"
)

// layout names the fields of a kind or a message as one build had them. A record has only its hash.
type layout struct {
	hash uint64
	text []byte
}

func newLayout(name string, t *schema.Type) layout {
	text, _ := json.Marshal(schema.Message{Name: name, Type: t}) // it is plain data
	return layout{hashOf(text), text}
}

func hashOf(text []byte) uint64 {
	hash := fnv.New64a()
	_, _ = hash.Write(text)
	return hash.Sum64()
}

// Layouts returns the layouts that this build writes with, for the store to keep.
func (d *Definition) Layouts() map[uint64][]byte {
	all := map[uint64][]byte{}
	for _, k := range d.kinds {
		all[k.layout.hash] = k.layout.text
	}
	for _, m := range d.tables[Call].list {
		all[m.layout.hash] = m.layout.text
	}
	return all
}

// migration fills in a kind's fields from some that it used to have.
type migration struct {
	kind, old reflect.Type
	fields    []schema.Field
	apply     func(old, state any)
}

// AddMigration registers one. apply gets a pointer to each of the two types.
func (d *Definition) AddMigration(kind, old reflect.Type, apply func(old, state any)) {
	t, err := schema.Describe(old)
	if err == nil && len(t.Fields) == 0 {
		err = fmt.Errorf("a migration of %s must take a struct of the old fields", kind.Name())
	}
	if d.Fail(err); err == nil {
		d.migrations = append(d.migrations, migration{kind, old, t.Fields, apply})
	}
}

// reader reads what was written with one layout, into the kind or the call that has its name today.
type reader struct {
	name    string
	stored  *schema.Type
	hash    uint64
	kind    *Kind
	message *message
}

func (w *Worker) readerOf(hash uint64) (*reader, error) {
	if r := w.readers[hash]; r != nil {
		return r, nil
	}
	var described schema.Message
	// With one letter of a name changed, that field would be dropped without a word.
	if text := w.config.Layouts[hash]; hashOf(text) != hash || json.Unmarshal(text, &described) != nil || described.Type.Validate() != nil {
		return nil, fmt.Errorf("the store's layout %016x is missing or damaged", hash)
	}
	r := &reader{name: described.Name, stored: described.Type, hash: hash}
	if i := slices.IndexFunc(w.game.kinds, func(k *Kind) bool { return k.Name == r.name }); i >= 0 {
		r.kind = w.game.kinds[i]
	}
	calls := w.game.tables[Call].list
	if i := slices.IndexFunc(calls, func(m *message) bool { return m.goType.Name() == r.name }); i >= 0 {
		r.message = calls[i]
	}
	w.readers[hash] = r
	return r, nil
}

// readMessage undoes appendMessage. A message of a type that the game no longer has goes, as a removed field does.
func (w *Worker) readMessage(r *wire.Reader) []byte {
	reader, err := w.readerOf(r.Uint64())
	data := r.Blob()
	if err != nil || reader.message == nil {
		if err != nil {
			r.Fail(err)
		}
		return nil
	}
	m := reader.message
	message := binary.AppendUvarint(nil, uint64(m.number))
	if reader.hash == m.layout.hash {
		if err := m.codec.Type.Whole(data); err != nil {
			r.Fail(err)
		}
		return append(message, data...)
	}
	value := reflect.New(m.goType).Elem()
	if err := decodeAs(reader.stored, data, value, reader.name); err != nil {
		r.Fail(err)
	}
	return m.codec.Append(message, value)
}

func decodeAs(stored *schema.Type, data []byte, v reflect.Value, name string) error {
	codec, err := schema.Bind(stored, v.Type(), name)
	if err != nil {
		return err
	}
	return codec.Decode(data, v)
}

// readFields sets an entity's fields from a record of this build or of any other. Fields match by name.
// One whose type has changed needs a migration that takes it.
func (w *Worker) readFields(reader *reader, data []byte, e *Entity) (migrated bool, _ error) {
	k := e.kind
	if reader.hash == k.layout.hash {
		return false, k.readCarried(data, e.value())
	}
	r, state := wire.NewReader(data), e.value()
	unread := map[string]error{} // nil for a field that the kind no longer has
	for _, f := range reader.stored.Fields {
		_, has := k.Type.FieldByName(f.Name)
		err := decodeAs(&schema.Type{Sort: schema.Struct, Fields: []schema.Field{f}}, f.Type.Take(&r), state, k.Name)
		if err != nil || !has || !sameFields(f.Type, k.Type, f.Name) {
			unread[f.Name] = err
		}
	}
	errs := []error{r.End()}
	for _, m := range w.game.migrations {
		if old := reflect.New(m.old); m.kind == k.Type && m.fits(reader.stored, unread) && decodeAs(reader.stored, data, old.Elem(), k.Name) == nil {
			migrated = true
			if w.enter(&run{logic: "a migration of " + k.Name}, func() { m.apply(old.Interface(), e.State()) }) != kept {
				return true, ErrPanicked
			}
			for _, f := range m.fields {
				if _, is := unread[f.Name]; is {
					unread[f.Name] = nil
				}
			}
		}
	}
	for _, f := range reader.stored.Fields {
		if err := unread[f.Name]; err != nil {
			errs = append(errs, fmt.Errorf("%w; declare a throng.Migrate", err))
		}
	}
	return migrated, errors.Join(errs...)
}

// sameFields reports whether nothing within a stored field has lost its place in today's.
func sameFields(stored *schema.Type, kind reflect.Type, name string) bool {
	field, _ := kind.FieldByName(name)
	today, err := schema.Describe(field.Type)
	return err == nil && reflect.DeepEqual(stored, today)
}

// fits reports whether a record has all of the migration's fields, and one of them is not as it is today.
func (m *migration) fits(stored *schema.Type, unread map[string]error) (needed bool) {
	for _, f := range m.fields {
		if !slices.ContainsFunc(stored.Fields, func(s schema.Field) bool { return s.Name == f.Name }) {
			return false
		}
		_, differs := unread[f.Name]
		needed = needed || differs
	}
	return needed
}
