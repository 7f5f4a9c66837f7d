package worker

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/throng/throng/internal/evolve"
	"github.com/throng/throng/internal/schema"
)

// newForm returns the form of a kind, a call or a reply, with any migrations that the game has given for it so far.
func (d *Definition) newForm(name string, goType reflect.Type, codec *schema.Codec) *evolve.Form {
	form := evolve.NewForm(name, goType, codec)
	for _, m := range d.migrations {
		d.Fail(form.Add(m))
	}
	return form
}

func (d *Definition) addKindForm(k *Kind, saved *schema.Type) {
	codec, err := schema.Bind(saved, k.Type, k.Name)
	if err != nil {
		codec = &schema.Codec{Type: saved} // AddKind has reported that, so the game will not run
	}
	k.form = d.newForm(k.Name, k.Type, codec)
	k.form.Transient = k.Transient
	d.Forms.Kinds[k.Name] = k.form
}

func (d *Definition) addCallForms(m *message) {
	m.form = d.newForm(m.name, m.goType, m.codec)
	d.Forms.Calls[m.name] = m.form
	if m.reply != nil {
		m.replyForm = d.newForm(m.replyType.Name(), m.replyType, m.reply)
		d.Forms.Replies[m.name] = m.replyForm
	}
}

// AddMigration registers one, before or after the type that it is for.
func (d *Definition) AddMigration(m evolve.Migration) {
	d.migrations = append(d.migrations, m)
	for _, form := range d.Forms.All() {
		d.Fail(form.Add(m))
	}
}

// Drop gives up a kind, a message or a field.
func (d *Definition) Drop(name string) {
	name = strings.ReplaceAll(name, "[]", "")
	if slices.Contains(strings.Split(name, "."), "") {
		d.Fail(fmt.Errorf("%q cannot be dropped; name a kind, a message or a field, such as \"Hero.Coins\"", name))
		return
	}
	d.Forms.Dropped = append(d.Forms.Dropped, name)
}

func (d *Definition) checkForms() (errs []error) {
	forms := d.Forms.All()
	for _, m := range d.migrations {
		if !slices.ContainsFunc(forms, func(form *evolve.Form) bool { return form.GoType() == m.Of }) {
			errs = append(errs, fmt.Errorf("%s has a migration, but is not a kind, a call, a timer, a job or the reply to an ask; register it", m.Of.Name()))
		}
	}
	return append(errs, d.Forms.CheckDropped())
}
