package worker

import (
	"fmt"

	"github.com/throng/throng/internal/record"
	"github.com/throng/throng/internal/store"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/internal/worker/builds"
	"github.com/throng/throng/internal/worker/calls"
	"github.com/throng/throng/internal/worker/clock"
	"github.com/throng/throng/internal/worker/faults"
	"github.com/throng/throng/internal/worker/mesh"
	"github.com/throng/throng/internal/worker/peer"
	"github.com/throng/throng/internal/worker/roster"
	"github.com/throng/throng/internal/worker/saving"
)

// recovery restores what lost workers had. Each change of workers, a world's start among them, is followed by the same steps.
// Every worker stops listening to those that are gone, and writes a whole checkpoint. The oldest worker then has the store
// fence them and give back what they left, and tells the others. The part fences nothing itself; the store does.
type recovery struct {
	builds   *builds.Builds
	clock    *clock.Clock
	faults   *faults.Log
	grid     *grid
	groups   *saving.Groups
	mesh     *mesh.Mesh
	restorer *restorer
	roster   *roster.Roster
	router   *calls.Router
	saver    *saving.Saver
	spaces   *spaces
	upgrades *upgrades

	// askAt is the first tick on which the store may be asked again.
	askAt wire.Tick
	// followed is the latest membership that follow has seen to.
	followed uint64
	retry    retryStage
}

// retryStage is how far a worker has come with giving another chance to the records that other builds could not read.
// The oldest worker of each build does that once. Each stage is followed by the next.
type retryStage uint8

const (
	// retryNotBegun waits for a recovery after which this is the oldest worker of its build. It then retries the records that are set aside.
	retryNotBegun retryStage = iota
	// retryAwaitsClients waits until every gateway has told of its clients, and then retries their accounts.
	retryAwaitsClients
	retryDone
)

// WantsRecovery implements saving.Recovery.
func (rv *recovery) WantsRecovery() bool {
	if rv.mesh.Recovered() >= rv.mesh.View.Membership || !rv.mesh.IsOldest() {
		return false
	}
	if rv.clock.Tick < rv.askAt || rv.upgrades.startFailure() != nil || rv.upgrades.needsWholeWorld() {
		return false
	}
	// This worker may have to pass on what only another's build can read.
	return rv.mesh.HasMetAll()
}

// TakeRecovery implements saving.Recovery.
func (rv *recovery) TakeRecovery(membership uint64, found *store.Recovered) {
	if found == nil {
		rv.askAt = rv.clock.Tick + 2
		return
	}
	for _, state := range found.Spaces {
		rv.spaces.merge(state, nil)
	}
	for _, row := range found.Damaged {
		_ = rv.faults.Refuse("damaged log", fmt.Errorf("row %d of the store's log is damaged, and has been kept; its entities are as they were before it", row))
	}
	rv.restoreRecords(found.Records)
	rv.upgrades.startWorld(found, func() { rv.announce(membership) })
}

// announce ends a recovery, and tells the other workers.
func (rv *recovery) announce(membership uint64) {
	rv.mesh.SetRecovered(membership)
	for _, p := range rv.mesh.Peers {
		for _, s := range rv.grid.sortedSpaces() {
			rv.groups.Announce(p, peer.Space{State: s.Space})
		}
		rv.groups.Announce(p, peer.Recovered{Membership: membership})
	}
}

func (rv *recovery) restoreRecords(records []store.Record) {
	var entities, entries []store.Record
	for _, saved := range records {
		if record.IsEntity(saved.ID) {
			entities = append(entities, saved)
		} else {
			entries = append(entries, saved)
		}
	}
	rv.restorer.restoreAll(entities, source{key: store.AsideKey()})

	var owedCalls []*calls.Call
	for _, saved := range entries {
		c, err := rv.restoreEntry(saved)
		switch {
		case err != nil:
			// The entry stays in the log, for a later build.
			_ = rv.faults.Refuse("unreadable record", fmt.Errorf("the saved call or hook %d cannot be read, and is kept as it was: %w", saved.ID, err))
		case c != nil:
			owedCalls = append(owedCalls, c)
		}
	}
	rv.router.Restore(owedCalls)
}

// restoreEntry takes up a hook that a lost worker owed. It returns a call instead, since calls must be taken up in order.
func (rv *recovery) restoreEntry(saved store.Record) (*calls.Call, error) {
	r := wire.NewReader(saved.Data)
	entry := saving.Entry{ID: saved.ID, Generation: saved.Generation}
	switch sort := r.Byte(); sort {
	case record.CallEntry:
		c := rv.router.ReadEntry(&r, entry)
		return c, r.End()
	case record.PresenceEntry:
		presence := record.ReadPresence(&r)
		if r.End() == nil {
			rv.roster.RestorePresence(entry, presence)
		}
	case record.ClosingEntry:
		space := r.Text()
		if r.End() == nil {
			rv.spaces.restoreClosing(entry, space)
		}
	default:
		r.Fail(fmt.Errorf("it is of the unknown sort %d", sort))
	}
	return nil, r.End()
}

// follow does what has to wait until all that lost workers had is restored.
func (rv *recovery) follow() {
	recovered := rv.mesh.Recovered()
	if recovered == 0 || !rv.mesh.IsRecovered() || rv.clock.Stopping() {
		return
	}
	rv.upgrades.claimNext(rv.clock.Tick)
	if rv.followed != recovered && rv.mesh.HasMetAll() {
		rv.followed = recovered
		rv.router.RetryCarried()
		if rv.retry == retryNotBegun && rv.mesh.IsOldestOfItsBuild() {
			rv.retry = retryAwaitsClients
			rv.retryAside(rv.clock.Tick)
		}
	}
	if rv.retry == retryAwaitsClients && rv.mesh.KnowsAllClients() {
		rv.retry = retryDone
		rv.retryAccounts()
	}
}

func (rv *recovery) retryAside(at wire.Tick) {
	key := store.AsideKey()
	rv.saver.Claim(key, at, func(c store.Claim) {
		if c.Busy {
			rv.retryAside(rv.clock.Tick + saving.RetryTicks)
			return
		}
		rv.restorer.restoreAll(c.Records, source{key: key, shelved: true})
		rv.groups.ChangeKey(store.Release, key)
	})
}

// retryAccounts is for the players who are connected, since they will not log in again to have their records tried.
func (rv *recovery) retryAccounts() {
	const perTick = 32
	if !rv.builds.HasHistory() {
		return
	}
	for i, account := range rv.roster.Accounts() {
		rv.saver.LookUp(saving.Lookup{
			Lookup: store.Lookup{Account: account},
			At:     rv.clock.Tick + wire.Tick(i/perTick),
			Then: func(found store.Found) {
				// Without a session that has joined, the entities are visitors, and go straight back.
				rv.restorer.restoreAll(found.Records, source{key: store.AccountKey(account), shelved: true, owner: rv.roster.Player(account)})
			},
		})
	}
}
