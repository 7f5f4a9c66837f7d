package worker

// life is how far an entity has come on this worker.
type life uint8

const (
	// spawning is an entity whose OnSpawn is due. It takes calls already, which run after that hook.
	spawning life = iota
	// alive is the usual state, and the only one in which an entity's logic and handlers run.
	alive
	// spawningToDespawn has been asked to despawn before its OnSpawn has run. Both hooks are due.
	spawningToDespawn
	// despawning is an entity whose OnDespawn is due.
	despawning
	// parking is being put away in the store, and its OnAuthorityLost is due.
	parking
	// despawned and parked have had their last hook. Publishing the tick saves their end and removes them.
	despawned
	parked
	// handedOver belongs to another worker, and has been removed. Lists that still have it skip it.
	handedOver
	// ghost is a read-only copy of another worker's entity. It never changes state.
	ghost
)

// lifeEvent is what moves an entity from one state of life to another.
type lifeEvent uint8

const (
	// hookRuns is the start of the hook that the state has due. So OnSpawn sees its entity alive, and OnDespawn sees its entity despawned.
	hookRuns lifeEvent = iota
	askedToDespawn
	askedToPark
	sentAway
)

// after returns the state that follows an event. An event that does not apply to a state leaves it as it is.
func (l life) after(e lifeEvent) life {
	type move struct {
		from  life
		event lifeEvent
	}
	switch (move{from: l, event: e}) {
	case move{spawning, hookRuns}:
		return alive
	case move{spawning, askedToDespawn}:
		return spawningToDespawn
	case move{alive, askedToDespawn}, move{spawningToDespawn, hookRuns}:
		return despawning
	case move{alive, askedToPark}:
		return parking
	case move{alive, sentAway}:
		return handedOver
	case move{despawning, hookRuns}:
		return despawned
	case move{parking, hookRuns}:
		return parked
	}
	return l
}

// isLive reports whether the entity takes calls.
func (l life) isLive() bool { return l == spawning || l == alive }

// hasSpawned reports whether the entity's OnSpawn has run.
func (l life) hasSpawned() bool { return l != spawning && l != spawningToDespawn }

// isDespawning reports whether the entity has been asked to despawn, and has yet to.
func (l life) isDespawning() bool { return l == spawningToDespawn || l == despawning }

// isEnding reports whether the entity takes no more calls, and still has a hook to run.
func (l life) isEnding() bool { return l == spawningToDespawn || l == despawning || l == parking }

// isParking reports whether the entity is on its way to the store.
func (l life) isParking() bool { return l == parking || l == parked }

// isOver reports whether none of the entity's code will run on this worker again.
func (l life) isOver() bool { return l == despawned || l == parked || l == handedOver || l == ghost }
