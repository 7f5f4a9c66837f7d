package replica

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
)

// Check returns an error if the replica's slices, index, cells, news or stays disagree. It takes a pass over every entity.
func (r *Replica) Check() error {
	for _, check := range [...]func() error{r.checkIndex, r.checkCells, r.checkNews, r.checkEvents, r.checkStays} {
		if err := check(); err != nil {
			return err
		}
	}
	return nil
}

func (r *Replica) checkIndex() error {
	f := &r.frame
	refs := len(f.Entities)
	if len(f.News) != refs || len(f.Motions) != refs || len(f.Places) != refs {
		return errors.New("the frame's slices differ in length")
	}
	if len(f.Index)+len(r.unused)+1 != refs {
		return fmt.Errorf("of %d refs, %d are in the index and %d are unused", refs-1, len(f.Index), len(r.unused))
	}
	for id, at := range f.Index {
		e := f.Entities[at]
		if e == nil || e.ID != id || f.Places[at].ID != id {
			return fmt.Errorf("the index has entity %d at ref %d, and the slices do not", id, at)
		}
		if latest := e.History.Latest().Tick; latest != f.Motions[at].Tick {
			return fmt.Errorf("entity %d last moved on tick %d, and its history ends on tick %d", id, f.Motions[at].Tick, latest)
		}
		if e.Rides != 0 && !e.amongRiders {
			return fmt.Errorf("entity %d rides, and is not among the riders", id)
		}
		for i := range e.Streams {
			if s := &e.Streams[i]; s.Newest-s.KeyframeNumber > uint64(len(s.Changes)) {
				return fmt.Errorf("the changes of stream %d of entity %d do not reach back to its keyframe", i, id)
			}
		}
	}
	for _, at := range r.unused {
		if f.Entities[at] != nil || f.Places[at].ID != 0 {
			return fmt.Errorf("ref %d is unused, and has an entity", at)
		}
	}
	return nil
}

func (r *Replica) checkCells() error {
	f := &r.frame
	listed := 0
	for cell, members := range f.Members {
		if len(members) == 0 {
			return fmt.Errorf("cell %v is kept with no members", cell.Cell)
		}
		for i, at := range members {
			if e := f.Entities[at]; e == nil || e.cell != cell || e.member != i {
				return fmt.Errorf("cell %v lists ref %d, which is not there", cell.Cell, at)
			}
		}
		listed += len(members)
	}
	for _, e := range f.Entities {
		if e != nil && e.member >= 0 {
			listed--
		}
	}
	if listed != 0 {
		return errors.New("an entity is missing from the members of its cell")
	}
	return nil
}

func (r *Replica) checkNews() error {
	f := &r.frame
	withNews := 0
	toRedecide := 0
	for at, news := range f.News {
		if news == 0 {
			continue
		}
		if f.Entities[at] == nil {
			return fmt.Errorf("ref %d has news, and no entity", at)
		}
		withNews++
		if news&Redecide != 0 {
			toRedecide++
		}
	}
	if withNews != len(f.WithNews) || toRedecide != len(f.ToRedecide) {
		return fmt.Errorf("%d entities have news and %d need a decision, but the lists have %d and %d",
			withNews, toRedecide, len(f.WithNews), len(f.ToRedecide))
	}
	return nil
}

func (r *Replica) checkEvents() error {
	f := &r.frame
	if f.Emitters.Count() > len(f.Events) {
		return errors.New("an entity is among the emitters, and has no event")
	}
	return nil
}

func (r *Replica) checkStays() error {
	for id, stays := range r.stays {
		if len(stays) == 0 {
			return fmt.Errorf("entity %d has an empty list of stays", id)
		}
		if !slices.IsSortedFunc(stays, func(a, b *stay) int { return cmp.Compare(a.generation, b.generation) }) {
			return fmt.Errorf("the stays of entity %d are out of order", id)
		}
	}
	return nil
}
