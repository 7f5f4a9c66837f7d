package worker

import (
	"errors"
	"fmt"
	"hash/fnv"
	"maps"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/throng/throng/geom"
	"github.com/throng/throng/internal/record"
	"github.com/throng/throng/internal/store"
	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
)

// Nowhere is the space of the entities that have no place. It is always open.
const Nowhere = "(nowhere)"

const (
	// MaxKey is the most bytes in a key.
	MaxKey = 255
	// nameMemory is how long a worker remembers which entity has a key.
	nameMemory = time.Minute
)

// ErrKeyTaken says that another entity of the kind has a key.
var ErrKeyTaken = errors.New("the key is taken")

// Creation says whether a call on a key that no entity has makes one, and where.
type Creation uint8

// The choices.
const (
	NotCreated Creation = iota
	CreatedNowhere
	CreatedAsSpace
)

// Target is the entity that a call is for: one with an id, or whichever has a key.
type Target struct {
	ID   wire.EntityID
	Name store.Name
}

// naming is an entity's key. The store alone says who has one, so it is the entity's only once then is nil.
type naming struct {
	key   string
	then  []byte
	asked bool
}

type knownName struct {
	id    wire.EntityID
	until wire.Tick
}

// CheckKey refuses a text that cannot be a key.
func CheckKey(key string) error {
	if key == "" || len(key) > MaxKey || !utf8.ValidString(key) {
		return fmt.Errorf("a key must be 1 to %d bytes of UTF-8, and this has %d bytes", MaxKey, len(key))
	}
	return nil
}

// Key returns the entity's key, or nothing.
func (e *Entity) Key() string {
	if e.rare == nil || e.rare.naming.then != nil {
		return ""
	}
	return e.rare.naming.key
}

// name includes a key that it has only asked for.
func (e *Entity) name() store.Name {
	if e.rare == nil || e.rare.naming.key == "" {
		return store.Name{}
	}
	return store.Name{Kind: e.kind.Name, Text: e.rare.naming.key}
}

// TakeKey asks for a key. The entity then handles a message, or hears that this has failed.
func (e *Entity) TakeKey(key string, then any) error {
	w := e.worker
	message, err := e.encodeOwn(then)
	switch {
	case err != nil:
		return err
	case e.kind.Transient:
		return w.refuse("bad key", errors.New("an entity of a transient kind cannot have a key"))
	case e.more().naming.key != "":
		return w.Decline("bad key", fmt.Errorf("the entity has, or has asked for, the key %q", e.rare.naming.key))
	}
	// A key is often a player's word, so a bad one is no mistake of the game's.
	if err := CheckKey(key); err != nil {
		return w.Decline("bad key", err)
	}
	e.edit().naming = naming{key: key, then: message}
	w.pendingEffects = append(w.pendingEffects, e)
	return nil
}

// askForKey keeps the entity here until the answer. Its wish is durable first, so that after a crash it asks again.
func (w *Worker) askForKey(e *Entity) {
	e.rare.naming.asked = true
	w.hurry(e)
	w.lookUp(lookup{store.Lookup{Name: e.name(), ID: e.id}, w.tick, e, func(found store.Found) {
		if e.life < despawned {
			w.takeKeyAnswer(e, found.ID, record.ParseAnswers(found.Bequest))
		}
	}})
}

func (w *Worker) takeKeyAnswer(e *Entity, holder wire.EntityID, inherited []record.Answer) {
	n := e.rare.naming
	e.rare.naming = naming{}
	if holder == e.id {
		e.rare.naming.key = n.key
		e.rare.answers = append(inherited, e.rare.answers...)
	}
	w.touch(e)
	if len(n.then) == 0 {
		return // the game has dropped the message
	}
	c := w.callToSelf(e, n.then)
	w.linkCall(c, w.linkEntity(e, nil))
	if holder == e.id {
		w.calls.soon(c)
		return
	}
	c.to = holder
	w.failCall(c, failureOf(ErrKeyTaken))
}

// resolve returns the entity that has a channel's key, or 0 while it asks the store.
func (w *Worker) resolve(ch *channel) wire.EntityID {
	name := ch.pair.to.Name
	if known := w.names[name]; known.id != 0 {
		return known.id
	}
	if w.stopping {
		return 0
	}
	k := w.game.kindNamed(name.Kind)
	if k == nil && !slices.Contains(w.game.Forms.Dropped, name.Kind) {
		ch.cannotRead(w.pickBuild(ch.from, func(b *otherBuild) bool { return b.Forms.Kinds[name.Kind] != nil }))
		return 0
	}
	l := store.Lookup{Name: name}
	if k != nil && k.Create != NotCreated && len(w.entities) < w.settings.MaxEntities {
		e := w.candidate(k, name.Text)
		e.rare.answers = record.ParseAnswers(ch.bequest)
		l = store.Lookup{Name: name, ID: e.id, Data: w.appendEntity(nil, e), Bequest: ch.bequest}
		// The new entity must not be saved without the call that makes it.
		w.linkToWorld(ch.queued[0].cause)
	}
	w.inquire(ch, l, func(found store.Found) {
		ch.bequest = found.Bequest
		ch.doomed = found.ID == 0 && l.ID == 0
		if found.ID != 0 {
			w.names[name] = knownName{found.ID, w.tick + w.ticks(nameMemory)}
		}
	})
	return 0
}

// candidate is the entity that a key is to have if it has none.
func (w *Worker) candidate(k *Kind, key string) *Entity {
	hash := fnv.New64a()
	_, _ = hash.Write([]byte(k.Name + key))
	e := k.New()
	seed := hash.Sum64() ^ w.config.Seed
	w.lastID++
	e.worker, e.id, e.space, e.observedAt = w, w.lastID, w.space(Nowhere), w.tick
	w.takeDefaults(e)
	e.seed, e.phase, e.more().naming = NextRandom(&seed), uint32(NextRandom(&seed)), naming{key: key}
	if k.Create == CreatedAsSpace {
		e.space = w.space(key)
	} else {
		// They are spread over cells, for those to be shared among workers, and kept clear of the edges.
		const across = 32
		e.position = geom.Vec3{X: float64(e.phase%across) + 0.5, Z: float64(e.phase/across%across) + 0.5}.Scale(stream.CellSize)
	}
	return e
}

// fetch brings a channel's target back from the store, if it is there.
func (w *Worker) fetch(ch *channel) {
	w.inquire(ch, store.Lookup{ID: ch.to}, func(found store.Found) {
		switch {
		case found.Aside:
			ch.cannotRead(nil)
		case !found.Busy && found.Record.Data == nil:
			// A key that has just been freed may have passed to another.
			delete(w.names, ch.pair.to.Name)
			ch.doomed = !ch.byKey()
		}
	})
}

// inquire asks the store on a channel's behalf, and takes in any entity that comes of it.
func (w *Worker) inquire(ch *channel, l store.Lookup, then func(store.Found)) {
	// Only answers count, so a store that is away fails no call.
	const mostTries = 200
	at := w.tick
	ch.asking = true
	ch.tries++
	if ch.tries > 2 {
		at += claimRetry
	}
	w.lookUp(lookup{l, at, nil, func(found store.Found) {
		then(found)
		ch.asking = false
		w.answerForTheDead(ch, record.ParseAnswers(found.Bequest))
		if found.Record.Data != nil {
			w.visit(ch, found)
		} else if ch.tries >= mostTries {
			ch.doomed = true
		}
	}})
}

func (w *Worker) forgetNames() {
	maps.DeleteFunc(w.names, func(_ store.Name, known knownName) bool { return known.until < w.tick })
}

func (d *Definition) kindNamed(name string) *Kind {
	for _, k := range d.kinds {
		if k.Name == name {
			return k
		}
	}
	return nil
}

// CheckTarget refuses a key that no entity could have.
func (d *Definition) CheckTarget(t Target) error {
	if t.Name == (store.Name{}) {
		return nil
	}
	if t.Name.Text == Nowhere && d.kindNamed(t.Name.Kind).Create == CreatedAsSpace {
		return fmt.Errorf("no space can be named %s", Nowhere)
	}
	return CheckKey(t.Name.Text)
}
