package worker

import (
	"fmt"
	"hash/fnv"

	"github.com/throng/throng/geom"
	"github.com/throng/throng/internal/game"
	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/internal/worker/clock"
	"github.com/throng/throng/internal/worker/faults"
	"github.com/throng/throng/internal/worker/saving"
)

// spawner makes the entities that game code asks for. A new entity is in the journal until its run is kept.
// The spawner runs none of the entity's hooks; the lifecycle does that.
type spawner struct {
	archive    *archive
	clock      *clock.Clock
	faults     *faults.Log
	lifecycle  *lifecycle
	players    *players
	population *population
	publisher  *publisher
	runner     *runner
	spaces     *spaces
}

func (sp *spawner) spawn(e *Entity, spaceName string, at geom.Vec3) (wire.EntityID, error) {
	j := sp.runner.write()
	k := e.kind
	limit := sp.clock.Settings.MaxEntities
	s, err := sp.spaces.needOpen(spaceName)
	switch {
	case err != nil:
		return 0, err
	case !k.Reaches(at):
		return 0, sp.faults.Refuse("bad pose", fmt.Errorf("spawning a %s: %w", k.Name, k.Unreachable(at)))
	case sp.population.count()+len(j.spawned) >= limit:
		return 0, sp.faults.Refuse("too many entities", fmt.Errorf("spawning a %s: there are already max_entities, %d", k.Name, limit))
	}
	sp.population.bind(e)
	if err := sp.publisher.encodeFields(e, &commit{}); err != nil {
		return 0, sp.faults.Refuse("entity too large", err)
	}

	e.id = sp.population.newID()
	e.space = s
	e.position = at
	e.sampled = at
	e.lastRun = sp.runner.tick()
	e.observedAt = e.lastRun
	e.takeDefaults(&sp.clock.Settings)
	e.phase = sp.runner.nextPhase()
	e.seed = NextRandom(sp.runner.seed())
	e.children = uint32(e.seed)
	sp.lifecycle.adopt(e)

	j.spawned = append(j.spawned, e)
	sp.runner.later(func() {
		sp.lifecycle.add(e)
		sp.runner.linkEffect(func(cause *saving.Group) *saving.Group { return sp.archive.link(e, cause) })
	})
	return e.id, nil
}

func (sp *spawner) spawnFor(e *Entity, spaceName string, at geom.Vec3, owner wire.ClientID) (id wire.EntityID, err error) {
	if owner == 0 {
		return 0, sp.faults.Refuse("bad owner", fmt.Errorf("spawning a %s: 0 is no client; use Spawn for an entity of the server's", e.kind.Name))
	}
	s, err := sp.players.session(owner)
	if err != nil {
		return 0, err
	}
	err = sp.players.checkOwnable(e.kind)
	if err == nil {
		e.owner = owner
		id, err = sp.spawn(e, spaceName, at)
	}
	if err != nil {
		j := sp.runner.write()
		j.unspawned = append(j.unspawned, owner)
		return 0, err
	}
	sp.runner.later(func() { sp.players.giveSpawned(e, s) })
	return id, nil
}

// makeForKey returns the entity that a key is to have if it has none. The entity is not part of the world.
// It is only for the store, which decides whether it is to exist.
func (sp *spawner) makeForKey(k *Kind, key string, in *space, worldSeed uint64) *Entity {
	hash := fnv.New64a()
	_, _ = hash.Write([]byte(k.Name + key))
	seed := hash.Sum64() ^ worldSeed

	e := k.New()
	sp.population.bind(e)
	e.id = sp.population.newID()
	e.space = in
	e.observedAt = sp.clock.Tick
	e.takeDefaults(&sp.clock.Settings)
	e.seed = NextRandom(&seed)
	e.phase = uint32(NextRandom(&seed))
	e.more().Key = key
	if k.Create == game.CreatedNowhere {
		// Such entities are spread over cells, for the cells to be shared among workers, and kept clear of the cells' edges.
		const across = 32
		inCells := geom.Vec3{X: float64(e.phase%across) + 0.5, Z: float64(e.phase/across%across) + 0.5}
		e.position = inCells.Scale(stream.CellSize)
	}
	return e
}
