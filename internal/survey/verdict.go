package survey

import (
	"errors"
	"slices"

	"github.com/throng/throng/internal/evolve"
	"github.com/throng/throng/internal/record"
	"github.com/throng/throng/internal/store"
	"github.com/throng/throng/internal/wire"
)

// verdict is what a build makes of one record.
type verdict struct {
	*Survey
	// Rewrite is the record in the build's form. It is set only if outdated says that the record may not be in that form already.
	store.Rewrite
	outdated bool

	migrated, carried, unreadable bool
	// why is set if the record is unreadable.
	why evolve.Problem
	// noted are the problems that the record has been counted under.
	noted []problemKey
}

func (v *verdict) note(p evolve.Problem) {
	key := problemKey{kind: p.Kind, field: p.Field, unreadable: v.unreadable}
	if slices.Contains(v.noted, key) {
		return
	}
	v.noted = append(v.noted, key)
	if v.problems[key] == nil {
		v.problems[key] = &Problem{Kind: p.Kind, Field: p.Field, Cure: p.Cure}
	}
	v.problems[key].Count++
}

func (v *verdict) refuse(name string, err error) {
	v.unreadable = true
	v.outdated = false
	v.why = evolve.ProblemOf(name, err)
	v.note(v.why)
}

func (v *verdict) carry(p evolve.Problem) {
	v.carried = true
	v.note(p)
}

// drop notes that the record, or a part of it, is given up.
func (v *verdict) drop() {
	v.migrated = true
	v.outdated = true
}

// finish returns a value in the build's form.
func (v *verdict) finish(reading *evolve.Reading) (value record.Value, err error) {
	value.Layout = reading.Form.Hash()
	if !v.SkipMigrations || reading.Current() {
		value.Data, err = reading.Finish()
		if err != nil {
			return value, err
		}
		if err := reading.Form.Type.Whole(value.Data); err != nil {
			return value, err
		}
	}
	v.migrated = v.migrated || reading.Altered()
	v.outdated = v.outdated || !reading.Current()
	for _, path := range reading.Missed() {
		v.note(evolve.MissedProblem(reading.Form.Name, path))
	}
	for _, path := range reading.Unknown() {
		v.carry(evolve.CarriedProblem(reading.Form.Name, path))
	}
	return value, nil
}

func (v *verdict) judgeEntity() {
	e, err := record.ParseEntity(v.Data)
	kind := v.catalog.Name(e.Fields.Layout)
	var reading evolve.Reading
	if err == nil {
		reading, err = v.reader.Stored(&e)
	}
	if err == nil {
		e.Fields, err = v.finish(&reading)
	}
	switch {
	case errors.Is(err, evolve.ErrDropped):
		v.drop()
		v.Account = e.Account
		v.Name = store.Name(e.Name(kind))
	case evolve.IsUnknown(err):
		v.carry(evolve.ProblemOf(kind, err))
	case err != nil:
		v.refuse(kind, err)
	default:
		e.Carried = reading.Carry.Stored()
		e.Remainder = nil
		e.Deltas = nil
		if e.Choices&record.ChoicesKnown == 0 && v.guessChoices != nil {
			e.Choices = v.guessChoices(kind, &e) | record.ChoicesKnown
			v.outdated = true
		}
		v.judgeMessagesOf(&e)
		if v.outdated && !v.SkipMigrations {
			v.NewData = e.Append(nil)
		}
	}
}

func (v *verdict) judgeMessagesOf(e *record.Entity) {
	for i := range e.Timers {
		v.judgeMessage(&e.Timers[i].Message)
	}
	e.Timers = slices.DeleteFunc(e.Timers, func(t record.Timer) bool { return t.Message.Layout == 0 })
	for i := range e.Unanswered {
		v.judgeMessage(&e.Unanswered[i].Message)
	}
	e.Unanswered = slices.DeleteFunc(e.Unanswered, func(c record.Unanswered) bool { return c.Message.Layout == 0 })
	if e.Then != nil && e.Then.Layout != 0 {
		v.judgeMessage(e.Then)
	}
	for i := range e.Answers {
		v.judgeAnswer(&e.Answers[i])
	}
}

// judgeMessage puts a message in the build's form if it can, and makes it zero if the game has dropped it.
func (v *verdict) judgeMessage(message *record.Value) {
	reading, err := v.reader.Message(*message)
	var converted record.Value
	if err == nil {
		converted, err = v.finish(&reading)
	}
	switch {
	case errors.Is(err, evolve.ErrDropped):
		v.drop()
	case err != nil:
		v.carry(evolve.ProblemOf(v.catalog.Name(message.Layout), err))
		return
	}
	*message = converted
}

// judgeAnswer leaves an answer as it is if this build's reply has no place for all of it. An answer expires within a day.
func (v *verdict) judgeAnswer(a *record.Answer) {
	if a.Reply.Layout == 0 {
		return
	}
	reading, err := v.reader.Reply(v.catalog.Name(a.Question), a.Reply, true)
	var converted record.Value
	if err == nil {
		converted, err = v.finish(&reading)
	}
	switch {
	case err == nil:
		a.Reply = converted
	case !evolve.IsUnknown(err):
		v.carry(evolve.ProblemOf(v.catalog.Name(a.Reply.Layout), err))
	}
}

func (v *verdict) judgeCall() {
	r := wire.NewReader(v.Data[1:])
	c := record.ReadCall(&r)
	if err := r.End(); err != nil {
		v.refuse(v.catalog.Name(c.Message.Layout), err)
		return
	}
	v.judgeMessage(&c.Message)
	if c.Message.Layout != 0 {
		v.NewData = c.Append([]byte{record.CallEntry})
	}
}
