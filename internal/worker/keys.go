package worker

import (
	"errors"
	"fmt"

	"github.com/throng/throng/internal/game"
	"github.com/throng/throng/internal/record"
	"github.com/throng/throng/internal/store"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/internal/worker/saving"
)

// This file is the part of delivery that gives entities their keys. The store alone says which entity has a key.

// keyRequest is an entity's wish for the key in its record.State.
type keyRequest struct {
	// then is the message that the entity is to handle once it has the key. It is nil when the entity wishes for no key,
	// and empty if the game has dropped the message.
	then []byte `travels:"saved"`
	// asked says that the question is with the store.
	asked bool `travels:"no"`
}

// awaitsKey reports whether the entity has asked for a key, and has yet to hear.
func (e *Entity) awaitsKey() bool { return e.rare != nil && e.rare.keyRequest.then != nil }

// Key returns the entity's key, or nothing.
func (e *Entity) Key() string {
	if e.rare == nil || e.awaitsKey() {
		return ""
	}
	return e.rare.Key
}

// name returns the entity's key as the store has it. That includes a key that the entity has only asked for.
func (e *Entity) name() store.Name {
	if e.rare == nil || e.rare.Key == "" {
		return store.Name{}
	}
	return store.Name{Kind: e.kind.Name, Text: e.rare.Key}
}

// TakeKey asks for a key. The entity then handles a message, or hears that the message has failed.
func (e *Entity) TakeKey(key string, then any) error { return e.worker.delivery.takeKey(e, key, then) }

func (d *delivery) takeKey(e *Entity, key string, then any) error {
	message, err := d.handlers.encodeOwn(e, then)
	switch {
	case err != nil:
		return err
	case e.kind.Transient:
		return d.faults.Refuse("bad key", errors.New("an entity of a transient kind cannot have a key"))
	case e.more().Key != "":
		return d.faults.Decline("bad key", fmt.Errorf("the entity has, or has asked for, the key %q", e.rare.Key))
	}
	// A key is often a player's word, so a bad key is no mistake of the game's.
	if err := game.CheckKey(key); err != nil {
		return d.faults.Decline("bad key", err)
	}
	rare := e.edit()
	rare.Key = key
	rare.keyRequest = keyRequest{then: message}
	d.lifecycle.noteEffect(e)
	return nil
}

// askForKeyIfNeeded puts an entity's wish to the store. The wish is durable first, so that after a crash the entity asks again.
func (d *delivery) askForKeyIfNeeded(e *Entity) {
	if !e.awaitsKey() || e.rare.keyRequest.asked {
		return
	}
	e.rare.keyRequest.asked = true
	d.archive.hurry(e)
	isHere := func() bool { return !e.life.isOver() }
	d.saver.LookUp(saving.Lookup{
		Lookup: store.Lookup{Name: e.name(), ID: e.id},
		At:     d.clock.Tick,
		Wanted: isHere,
		Then: func(found store.Found) {
			if isHere() {
				d.takeKeyAnswer(e, found)
			}
		},
	})
}

func (d *delivery) takeKeyAnswer(e *Entity, found store.Found) {
	then := e.rare.keyRequest.then
	e.rare.keyRequest = keyRequest{}
	granted := found.ID == e.id
	if granted {
		// The entity takes over the answers of the last one that had the key.
		e.rare.Answers = append(record.ParseAnswers(found.Bequest), e.rare.Answers...)
		d.archive.saveWholeNext(e)
	} else {
		e.rare.Key = ""
	}
	d.population.touch(e)
	if len(then) == 0 {
		return // the game has dropped the message
	}
	c := d.callToSelf(e, then)
	if granted {
		d.router.Soon(c)
		return
	}
	c.To = found.ID
	d.router.Fail(c, game.ErrKeyTaken)
}

// NewForKey implements calls.World.
func (d *delivery) NewForKey(spec *game.KindSpec, key string, answers []record.Answer) (wire.EntityID, []byte) {
	if d.population.count() >= d.clock.Settings.MaxEntities {
		return 0, nil
	}
	space := game.Nowhere
	if spec.Create == game.CreatedAsSpace {
		space = key
	}
	e := d.spawner.makeForKey(d.game.kinds[spec.Index], key, d.grid.space(space), d.config.Seed)
	e.rare.Answers = answers
	return e.id, d.recorder.appendEntity(nil, e)
}
