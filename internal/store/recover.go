package store

import (
	"slices"

	"github.com/throng/throng/internal/wire"
)

// Members is a view's workers. Every other worker up to Newest is gone.
type Members struct {
	Membership uint64
	Workers    []wire.Node
	Newest     wire.Node
}

func (m *Members) gone(n wire.Node) bool { return n <= m.Newest && !slices.Contains(m.Workers, n) }

// Recovered is what the workers that are gone have left behind. The worker that asked now holds all of it.
type Recovered struct {
	Started bool
	// Cold says that no worker has lived through this: the world is starting. Upgrades are then the steps that have run.
	Cold     bool
	Upgrades []string
	Spaces   []Space
	Records  []Record
	// Damaged numbers the rows of the log that could not be read. They are kept.
	Damaged []uint64
}

// recover fences the workers that are gone. Once every survivor has written what it has, any entity whose
// newest record was written or is held by a gone worker can be nowhere else.
func (t *txn) recover(r *Request) *Recovered {
	members := r.Recover
	for _, row := range t.Scan(workersBucket) {
		if members.gone(wire.Node(parseNumberKey(row.Key))) {
			t.Delete(workersBucket, row.Key)
			t.Delete(repliesBucket, row.Key)
		}
	}
	cold := true
	for _, n := range members.Workers {
		var w worker
		found := t.getJSON(workersBucket, numberKey(uint64(n)), &w)
		if !found || w.Membership < members.Membership {
			return nil
		}
		cold = cold && !w.Seated
	}
	// The survivors have written all that they had of the gone workers' segments.
	for _, row := range t.Scan(segmentsBucket) {
		if members.gone(wire.Node(parseNumberKey(row.Key))) {
			t.Delete(segmentsBucket, row.Key)
		}
	}
	// This is above any generation that the gone workers reached and never wrote.
	generation := wire.Generation(t.newEpoch()) << 32
	recovered := &Recovered{Started: t.world.Started, Cold: cold, Upgrades: t.upgrades(), Spaces: t.spaces()}
	records, _ := t.readLog()
	for _, old := range records {
		if len(old.Data) > 0 && (members.gone(old.Holder) || members.gone(old.Writer)) {
			recovered.Records = append(recovered.Records, r.heldRecord(old.ID, generation, old.Data))
		}
	}
	t.appendRecords(recovered.Records)
	for _, row := range t.Scan(damagedBucket) {
		recovered.Damaged = append(recovered.Damaged, parseNumberKey(row.Key))
	}
	return recovered
}
