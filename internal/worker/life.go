package worker

import (
	"fmt"
	"reflect"

	"github.com/throng/throng/geom"
	"github.com/throng/throng/internal/store"
	"github.com/throng/throng/internal/wire"
)

// chance is what a spawner hands on to its children, so that they do not depend on which worker made them.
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

// nextPhase steps by the golden ratio, which spreads a run of children, or every nth of them, evenly
// over the ticks of any interval.
func (c *chance) nextPhase() uint32 {
	c.children += 0x9e3779b9
	return c.children
}

func (w *Worker) spawner() *chance {
	if w.running != nil {
		return &w.running.chance
	}
	return &w.chance
}

// Seed returns the state of the running entity's random generator, or else the world's.
func (w *Worker) Seed() *uint64 { return &w.spawner().seed }

// Spawn brings to life an entity from its kind's New. It is seen from the end of this tick.
func (w *Worker) Spawn(e *Entity, k *Kind, spaceName string, at geom.Vec3, owner wire.ClientID) (wire.EntityID, error) {
	s, err := w.openSpace(spaceName)
	switch {
	case err != nil:
		return 0, err
	case !k.reaches(at):
		return 0, w.refuse("bad pose", fmt.Errorf("spawning a %s: %w", k.Name, k.unreachable(at)))
	case k.Unseen && owner != 0:
		return 0, w.refuse("bad owner", fmt.Errorf("a %s is unseen, so no client can own one", k.Name))
	case len(w.entities) >= w.settings.MaxEntities:
		return 0, w.refuse("too many entities", fmt.Errorf("spawning a %s: there are already max_entities, %d", k.Name, len(w.entities)))
	}
	var account string
	var owning *session
	if owner != 0 {
		session, err := w.session(owner)
		if err != nil {
			return 0, err
		}
		account, owning = session.Account, session
	}
	e.worker, e.kind = w, k
	if err := w.encodeFields(e); err != nil {
		return 0, err
	}
	// The caller may spawn many from one value, and they must not share its slices and maps.
	state := reflect.ValueOf(e.State).Elem()
	for _, f := range k.carried {
		f.codec.Copy(state.FieldByIndex(f.index), state.FieldByIndex(f.index))
	}

	w.lastID++
	e.id, e.space, e.position, e.sampled = w.lastID, s, at, at
	e.lastRun, e.observedAt = w.tick, w.tick
	e.interval, e.priority = uint8(k.interval(&w.settings)), k.Priority
	parent := w.spawner()
	e.phase = parent.nextPhase()
	e.chance.seed = NextRandom(&parent.seed)
	e.chance.children = uint32(e.chance.seed)
	if e.owner = owner; owner == 0 {
		e.sleepAfter = w.sleepTicks(k.SleepWhenUnobserved)
	}
	// The gateway will say so too, but two commands in one tick must not both find the client without an avatar.
	if w.add(e); owning != nil && owning.memo.Avatar == 0 && w.transacting == nil {
		owning.memo.Avatar = e.id
	}
	if account != "" && !k.Transient {
		e.more().account = account
		w.changeKey(store.Bind, store.AccountKey(account), store.Record{ID: e.id})
		w.pin(e)
	}
	if w.atomic {
		w.pin(e)
	}
	return e.id, nil
}

func (w *Worker) add(e *Entity) {
	if w.entities[e.id] = e; e.owner != 0 {
		w.owned[e.owner] = append(w.owned[e.owner], e)
	}
	e.followed = len(w.followers) > 0 && w.followers[e.id] != nil
	w.touch(e)
}

// park puts a persistent entity away, and ends a transient one.
func (w *Worker) park(e *Entity) {
	if e.kind.Transient || e.owner != 0 && e.more().account == "" {
		e.Despawn()
		return
	}
	if e.life == unborn {
		w.Run(e, func() {})
	}
	if w.tellEvicted(e); e.life == alive {
		if e.life = parking; e.owner != 0 {
			e.Detach()
		}
		w.touch(e)
	}
}

// Despawn ends the entity, once the code that is running has returned.
func (e *Entity) Despawn() {
	switch e.life {
	case unborn:
		e.life = stillborn
	case alive:
		e.life = despawning
		e.worker.touch(e)
	default:
	}
}

func (e *Entity) unsettled() bool {
	if e.life == alive {
		return e.sleep != e.settledSleep
	}
	return e.life < despawned
}

// maxHooks stops sleep and wake hooks that undo each other from hanging the tick.
const maxHooks = 8

// settle runs the hooks that are due on the running entity.
func (w *Worker) settle(e *Entity) {
	for n := 0; e.unsettled(); n++ {
		var hook func(*Entity)
		switch {
		case n == maxHooks:
			panic("its sleep and wake hooks keep undoing each other")
		case e.life == unborn:
			e.life, hook = alive, e.kind.Spawned
		case e.life == stillborn:
			e.life, hook = despawning, e.kind.Spawned
		case e.life == despawning:
			e.life, hook = despawned, e.kind.Despawned
		case e.life == parking:
			e.life, hook = parked, e.kind.Lost
		default:
			w.settleSleep(e)
		}
		if hook != nil {
			hook(e)
		}
	}
}

// remove forgets an entity whose life is over, or has gone on elsewhere.
func (w *Worker) remove(e *Entity) {
	w.wheel.place(e, 0)
	w.leaveCell(e)
	for e.rare != nil && len(e.rare.timers) > 0 {
		w.timers.remove(e.rare.timers[0])
	}
	if e.settledSleep != awake {
		w.stats.Asleep--
	}
	w.disown(e)
	if s := w.sessions[e.owner]; s != nil && e.life == broken && (s.memo.Avatar == e.id || s.memo.Avatar == 0) {
		w.kick(s, "the server could not go on running your avatar")
	}
	delete(w.entities, e.id)
}
