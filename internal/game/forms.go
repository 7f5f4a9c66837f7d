package game

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/throng/throng/internal/evolve"
	"github.com/throng/throng/internal/schema"
)

// newForm returns the form of a kind, a call or a reply, with any migrations that the game has given for it so far.
func (s *Spec) newForm(name string, goType reflect.Type, codec *schema.Codec) *evolve.Form {
	form := evolve.NewForm(name, goType, codec)
	for _, m := range s.migrations {
		s.Fail(form.Add(m))
	}
	return form
}

func (s *Spec) addKindForm(k *KindSpec, saved *schema.Type) {
	codec, err := schema.Bind(saved, k.Type, k.Name)
	if err != nil {
		codec = &schema.Codec{Type: saved} // AddKind has reported the error, so the game will not run
	}
	k.Codec = codec.WithZones()
	k.Form = s.newForm(k.Name, k.Type, codec)
	k.Form.Transient = k.Transient
	s.Forms.Kinds[k.Name] = k.Form
}

func (s *Spec) addCallForms(m *Message) {
	m.Form = s.newForm(m.Name, m.GoType, m.Codec)
	s.Forms.Calls[m.Name] = m.Form
	if m.Reply != nil {
		m.ReplyForm = s.newForm(m.ReplyType.Name(), m.ReplyType, m.Reply)
		s.Forms.Replies[m.Name] = m.ReplyForm
	}
}

// AddMigration registers a migration, before or after the type that it is for.
func (s *Spec) AddMigration(m evolve.Migration) {
	s.migrations = append(s.migrations, m)
	for _, form := range s.Forms.All() {
		s.Fail(form.Add(m))
	}
}

// Drop gives up a kind, a message or a field.
func (s *Spec) Drop(name string) {
	name = strings.ReplaceAll(name, "[]", "")
	if slices.Contains(strings.Split(name, "."), "") {
		s.Fail(fmt.Errorf("%q cannot be dropped; name a kind, a message or a field, such as \"Hero.Coins\"", name))
		return
	}
	s.Forms.Dropped = append(s.Forms.Dropped, name)
}

func (s *Spec) checkForms() (errs []error) {
	forms := s.Forms.All()
	for _, m := range s.migrations {
		if !slices.ContainsFunc(forms, func(form *evolve.Form) bool { return form.GoType() == m.Of }) {
			errs = append(errs, fmt.Errorf("%s has a migration, but is not a kind, a call, a timer, a job or the reply to an ask; register it", m.Of.Name()))
		}
	}
	return append(errs, s.Forms.CheckDropped())
}
