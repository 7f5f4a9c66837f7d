package worker

import (
	"errors"
	"fmt"
	"slices"

	"github.com/throng/throng/geom"
	"github.com/throng/throng/internal/store"
	"github.com/throng/throng/internal/wire"
)

var errCannotSpawn = errors.New("the server could not put you in the world")

// chance is the world's random generator and its count of children. Each entity has its own, which it hands on to its
// children, so that they do not depend on which worker made them.
type chance struct {
	seed     uint64
	children uint32
}

// NextRandom steps a SplitMix64 generator, whose whole state is one word.
func NextRandom(state *uint64) uint64 {
	*state += 0x9e3779b97f4a7c15
	z := *state
	z = (z ^ z>>30) * 0xbf58476d1ce4e5b9
	z = (z ^ z>>27) * 0x94d049bb133111eb
	return z ^ z>>31
}

// Seed returns the state of the running entity's random generator, or else the world's.
func (w *Worker) Seed() *uint64 {
	if e := w.current.lead(); e != nil {
		return &e.seed
	}
	return &w.chance.seed
}

// nextPhase steps by the golden ratio, which spreads a run of children, or every nth of them, evenly
// over the ticks of any interval.
func (w *Worker) nextPhase() uint32 {
	children := &w.chance.children
	if e := w.current.lead(); e != nil {
		children = &e.children
	}
	*children += 0x9e3779b9
	return *children
}

// Spawn brings to life an entity from its kind's New. It is seen from the end of this tick.
func (w *Worker) Spawn(e *Entity, spaceName string, at geom.Vec3) (wire.EntityID, error) {
	j := w.write()
	k := e.kind
	s, err := w.openSpace(spaceName)
	switch {
	case err != nil:
		return 0, err
	case !k.reaches(at):
		return 0, w.refuse("bad pose", fmt.Errorf("spawning a %s: %w", k.Name, k.unreachable(at)))
	case len(w.entities)+len(j.spawned) >= w.settings.MaxEntities:
		return 0, w.refuse("too many entities", fmt.Errorf("spawning a %s: there are already max_entities, %d", k.Name, w.settings.MaxEntities))
	}
	e.worker = w
	if err := w.encodeFields(e, nil); err != nil {
		return 0, w.refuse("entity too large", err)
	}
	w.lastID++
	e.id = w.lastID
	e.space = s
	e.position = at
	e.sampled = at
	e.lastRun = w.Tick()
	e.observedAt = w.Tick()
	w.takeDefaults(e)
	e.phase = w.nextPhase()
	e.seed = NextRandom(w.Seed())
	e.children = uint32(e.seed)
	w.adopt(e)
	j.spawned = append(j.spawned, e)
	w.later(func() {
		w.add(e)
		w.journal.cause = w.linkEntity(e, w.runCause())
	})
	return e.id, nil
}

// SpawnFor is Spawn for an entity that belongs to a client. If that leaves the client with no avatar, it is told.
func (w *Worker) SpawnFor(e *Entity, spaceName string, at geom.Vec3, owner wire.ClientID) (id wire.EntityID, err error) {
	if owner == 0 {
		return 0, w.refuse("bad owner", fmt.Errorf("spawning a %s: 0 is no client; use Spawn for an entity of the server's", e.kind.Name))
	}
	s, err := w.session(owner)
	if err != nil {
		return 0, err
	}
	if err = w.checkOwnable(e.kind); err == nil {
		e.owner = owner
		id, err = w.Spawn(e, spaceName, at)
	}
	if err != nil {
		j := w.write()
		j.unspawned = append(j.unspawned, owner)
		return 0, err
	}
	w.later(func() { w.giveTo(e, s) })
	return id, nil
}

func (w *Worker) checkOwnable(k *Kind) error {
	if k.Unseen {
		return w.refuse("bad owner", fmt.Errorf("a %s is unseen, so no client can own one", k.Name))
	}
	return nil
}

func (w *Worker) giveTo(e *Entity, s *session) {
	// The gateway will say so too, but two commands in one tick must not both find the client without an avatar.
	if s.memo.Avatar == 0 {
		s.memo.Avatar = e.id
	}
	if s.Account != "" && !e.kind.Transient {
		e.more().account = s.Account
		w.changeKey(store.Bind, store.AccountKey(s.Account), store.Record{ID: e.id})
		w.hurry(e)
	}
}

// Avatar returns the entity that takes a client's input, or 0.
func (w *Worker) Avatar(client wire.ClientID) wire.EntityID {
	s := w.sessions[client]
	if s == nil {
		return 0
	}
	if s.memo.Avatar == 0 {
		for _, e := range w.journal.spawned {
			if e.owner == client {
				return e.id
			}
		}
	}
	return s.memo.Avatar
}

// takeUnspawned reports whether the running code has failed to give a client an avatar. The caller must tell the client.
func (w *Worker) takeUnspawned(client wire.ClientID) bool {
	j := &w.journal
	refused := slices.Contains(j.unspawned, client)
	j.unspawned = slices.DeleteFunc(j.unspawned, func(other wire.ClientID) bool { return other == client })
	return refused && w.Avatar(client) == 0
}

func (w *Worker) tellUnspawned(client wire.ClientID) {
	if s := w.sessions[client]; s != nil && s.memo.Avatar == 0 && len(w.owned[client]) == 0 {
		w.kick(s, errCannotSpawn.Error())
	}
}
