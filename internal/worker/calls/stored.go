package calls

import (
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/throng/throng/internal/game"
	"github.com/throng/throng/internal/record"
	"github.com/throng/throng/internal/store"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/internal/worker/builds"
	"github.com/throng/throng/internal/worker/saving"
)

// This file asks the store on a channel's behalf: which entity has a key, and for a target that no worker has.

const (
	// keyMemory is how long a worker remembers which entity has a key.
	keyMemory = time.Minute
	// quickLookups is how many times in a row a channel asks the store with no pause.
	quickLookups = 2
	// maxLookups is how many answers a channel takes before it gives its target up. Only answers count, so a store that is away fails no call.
	maxLookups = 200
)

type knownKey struct {
	id    wire.EntityID
	until wire.Tick
}

// ForgetKeys drops what the router has known of keys for too long.
func (r *Router) ForgetKeys() {
	maps.DeleteFunc(r.keys, func(_ store.Name, known knownKey) bool { return known.until < r.clock.Tick })
}

// resolveKey returns the entity that has a channel's key, or 0 while it asks the store.
func (r *Router) resolveKey(ch *channel) wire.EntityID {
	name := ch.pair.to.Name
	if known := r.keys[name]; known.id != 0 {
		return known.id
	}
	if r.clock.Stopping() {
		return 0
	}
	kind := r.spec.KindNamed(name.Kind)
	if kind == nil && !slices.Contains(r.spec.Forms.Dropped, name.Kind) {
		hasKind := func(other *builds.Other) bool { return other.Forms.Kinds[name.Kind] != nil }
		ch.noteUnreadable(r.mesh.PickBuild(ch.pair.from, hasKind))
		return 0
	}

	lookup := store.Lookup{Name: name}
	if kind != nil && kind.Create != game.NotCreated {
		lookup.ID, lookup.Data = r.world.NewForKey(kind, name.Text, record.ParseAnswers(ch.bequest))
	}
	if lookup.ID != 0 {
		lookup.Bequest = ch.bequest
		// The new entity must not be saved without the call that makes it.
		r.groups.LinkToWorld(ch.queued[0].entry.Cause)
	}
	r.askStore(ch, lookup, func(found store.Found) {
		ch.bequest = found.Bequest
		switch {
		case found.ID != 0:
			r.keys[name] = knownKey{id: found.ID, until: r.clock.After(keyMemory)}
		case lookup.ID == 0:
			ch.noteMissing()
		}
	})
	return 0
}

// fetch brings a channel's target back from the store, if it is there.
func (r *Router) fetch(ch *channel) {
	r.askStore(ch, store.Lookup{ID: ch.to}, func(found store.Found) {
		switch {
		case found.Aside:
			ch.noteUnreadable(nil)
		case found.Busy || found.Record.Data != nil:
		case ch.pair.to.ByKey():
			// A key that has just been freed may have passed to another entity.
			delete(r.keys, ch.pair.to.Name)
		default:
			ch.noteMissing()
		}
	})
}

// askStore gives the store's answer to a function, and then takes in any entity that has come with the answer.
func (r *Router) askStore(ch *channel, lookup store.Lookup, then func(store.Found)) {
	ch.on(storeAsked)
	ch.lookups++
	at := r.clock.Tick
	if ch.lookups > quickLookups {
		at += saving.RetryTicks
	}
	r.saver.LookUp(saving.Lookup{Lookup: lookup, At: at, Then: func(found store.Found) {
		then(found)
		ch.on(storeAnswered)
		r.answerFromBequest(ch, record.ParseAnswers(found.Bequest))
		switch {
		case found.Record.Data != nil:
			r.visit(ch, found)
		case ch.lookups >= maxLookups:
			ch.noteMissing()
		}
	}})
}

func (r *Router) visit(ch *channel, found store.Found) {
	reader, err := r.world.Visit(found)
	switch {
	case errors.Is(err, game.ErrUnreadable):
		ch.noteUnreadable(reader)
	case err != nil:
		ch.noteMissing()
	}
}
