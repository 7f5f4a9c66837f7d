package worker

import (
	"slices"

	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/internal/worker/faults"
	"github.com/throng/throng/internal/worker/saving"
)

// journal is what the running code has done beyond its own entities. It is applied if the run is kept, and dropped otherwise.
// Events are not in it: they wait for the end of the tick anyway, so their list is only cut back.
//
// A part adds an effect through runner.later. If the run must see what it has done itself, the part also keeps that in a field here.
type journal struct {
	// used spares most runs from looking at the rest.
	used    bool
	effects []func()
	faults  []faults.Fault
	edits   []edit

	spawned           []*Entity
	spaces            map[string]spaceChange
	timers, cancelled []*timer
	callBytes         int
	transactions      int
	// spared are the entities that have moved into a space that the run has closed and opened again.
	spared []*Entity
	// unspawned are the clients for whom a spawn has been refused.
	unspawned []wire.ClientID

	// cause is the group of the run's entities and their effects, once linked is set.
	cause  *saving.Group
	linked bool
}

func (j *journal) clear() {
	*j = journal{
		effects:   emptied(j.effects),
		faults:    emptied(j.faults),
		edits:     emptied(j.edits),
		spawned:   emptied(j.spawned),
		timers:    emptied(j.timers),
		cancelled: emptied(j.cancelled),
	}
}

// edit is an entity's ownRare as it was before the run.
type edit struct {
	entity *Entity
	rare   ownRare
	ride   ride
}

func (before *edit) undo() {
	rare := before.entity.rare
	rare.ownRare = before.rare
	if rare.ride != nil {
		*rare.ride = before.ride
	}
}

// noteEdit keeps an entity's ownRare for an undo, if game code is running and has not changed it yet.
func (r *runner) noteEdit(e *Entity) {
	if !r.active || slices.ContainsFunc(r.journal.edits, func(earlier edit) bool { return earlier.entity == e }) {
		return
	}
	before := edit{entity: e, rare: e.rare.ownRare}
	if e.rare.ride != nil {
		before.ride = *e.rare.ride
	}
	j := r.write()
	j.edits = append(j.edits, before)
}

func (r *runner) mustBeActive() {
	if !r.active {
		panic("a World works only during the hook or handler that gets it; do not keep it")
	}
}

// write returns the journal, for the running code to add to.
func (r *runner) write() *journal {
	r.mustBeActive()
	r.journal.used = true
	return &r.journal
}

// written returns the journal, to be read. It is empty between two runs.
func (r *runner) written() *journal { return &r.journal }

// later has an effect happen if the run is kept. The effect must not run game code.
func (r *runner) later(effect func()) {
	j := r.write()
	j.effects = append(j.effects, effect)
}

func (r *runner) applyJournal() {
	j := &r.journal
	r.reportFaults()
	r.timers.apply(j.timers, j.cancelled)
	for _, effect := range j.effects {
		effect()
	}
	for _, client := range j.unspawned {
		r.players.tellUnspawned(client)
	}
	j.clear()
}

// Hold implements faults.Journal.
func (r *runner) Hold(f faults.Fault) bool {
	if !r.active {
		return false
	}
	if e := r.current.entity; e != nil && f.Err != nil {
		f.Err = e.blame(f.Err)
	}
	j := r.write()
	j.faults = append(j.faults, f)
	return true
}

func (r *runner) reportFaults() {
	for _, f := range r.journal.faults {
		r.faults.Report(f)
	}
}

// linkEffect is for an effect that makes something which must be saved together with the run. It gives link the run's group,
// and link returns the group that has the new thing too.
func (r *runner) linkEffect(link func(cause *saving.Group) *saving.Group) {
	j := &r.journal
	if !j.linked {
		j.linked = true
		// A transient entity has no record that could tie the call to what comes of it.
		if c := r.current.call; c != nil {
			j.cause = r.router.Link(c, nil)
		}
		j.cause = r.archive.linkAll(r.writable.all(), j.cause)
	}
	j.cause = link(j.cause)
}

// linkToWorld is for an effect that changes a key or a space, which the run must be saved together with.
func (r *runner) linkToWorld() { r.linkEffect(r.groups.LinkToWorld) }

// saveWithWorld has the run, if it is kept, saved together with the next changes to keys and spaces.
func (r *runner) saveWithWorld() { r.later(r.linkToWorld) }
