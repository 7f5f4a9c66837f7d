package store

import (
	"bytes"
	"errors"
)

// ErrOtherBuild refuses to rewrite records under a worker that might then be unable to read them.
var ErrOtherBuild = errors.New("a worker of another build is running; finish the deploy, or stop the world, and try again")

// Rewriter replaces records with the same records in one build's form. Workers of that build may be running meanwhile.
type Rewriter struct {
	store   *Store
	build   uint64
	layouts map[uint64][]byte
	// workers has the workers' rows as they were when the rewriter was made.
	workers map[string]worker
}

// Rewrite is a record's new data. With no data, the record is deleted, and its entity's account and key forget it.
type Rewrite struct {
	Kept
	NewData []byte
	Account string
	Name    Name
}

// NewRewriter must come before the records are read. It is given a build's hash and layouts, as in [Newcomer].
func (s *Store) NewRewriter(build uint64, layouts map[uint64][]byte) (*Rewriter, error) {
	r := &Rewriter{store: s, build: build, layouts: layouts}
	err := s.update(func(t *txn) error {
		r.workers = t.workers()
		return nil
	})
	return r, err
}

func (t *txn) workers() map[string]worker {
	all := map[string]worker{}
	for _, row := range t.Scan(workersBucket) {
		var w worker
		t.decode(workersBucket, row.Value, &w)
		all[row.Key] = w
	}
	return all
}

// running reports whether any worker has started or written since the rewriter was made.
func (r *Rewriter) running(t *txn) (running bool, _ error) {
	for name, w := range t.workers() {
		if before, known := r.workers[name]; known && before == w {
			continue
		}
		if w.Build != r.build {
			return true, ErrOtherBuild
		}
		running = true
	}
	return running, nil
}

// Apply makes some rewrites, all or none, and returns how many it has made. It passes over a record that a worker
// has had since it was read, since that worker writes it in the same form.
func (r *Rewriter) Apply(rewrites []Rewrite) (made int, err error) {
	err = r.store.update(func(t *txn) error {
		made = 0
		running, err := r.running(t)
		if err != nil || len(rewrites) == 0 {
			return err
		}
		t.world.Format = Format
		if r.layouts != nil {
			t.saveLayouts(r.layouts)
		}
		var log []Record
		for i := range rewrites {
			w := &rewrites[i]
			switch {
			case w.member == nil && !running:
				log = append(log, t.rewriteLive(w))
			case w.member != nil && bytes.Equal(t.Get(w.member.Bucket, w.member.Key), w.member.Value):
				t.rewriteMember(w)
			default:
				continue
			}
			made++
		}
		t.appendRecords(log)
		// A worker that has only been silent must save its large entities whole again, since their bases are gone.
		if len(log) > 0 {
			t.world.Damages++
		}
		return nil
	})
	if err == nil && len(rewrites) > 0 {
		r.layouts = nil // the store has them
	}
	return made, err
}

// rewriteLive returns a record that counts in place of the old record, since it is written later.
func (t *txn) rewriteLive(w *Rewrite) Record {
	record := w.Record
	record.Data = w.NewData
	if w.NewData == nil {
		t.Delete(AccountKey(w.Account).membersBucket(), numberKey(uint64(w.ID)))
		t.forget(w.ID, w.Name)
	}
	return record
}

func (t *txn) rewriteMember(w *Rewrite) {
	if w.NewData == nil {
		t.Delete(w.member.Bucket, w.member.Key)
		t.forget(w.ID, w.Name)
		return
	}
	t.Put(w.member.Bucket, w.member.Key, memberRow(w.Generation, w.NewData))
}
