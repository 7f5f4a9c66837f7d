package replica

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/throng/throng/internal/stream"
)

// Check returns an error if the replica's slices, index, cells, tiles, lists, news or stays disagree. It takes a pass over every entity.
func (r *Replica) Check() error {
	for _, check := range [...]func() error{r.checkIndex, r.checkCells, r.checkTiles, r.checkLists, r.checkNews, r.checkEvents, r.checkStays} {
		if err := check(); err != nil {
			return err
		}
	}
	return nil
}

func (r *Replica) checkIndex() error {
	f := &r.frame
	refs := len(f.Entities)
	if len(f.News) != refs || len(f.Motions) != refs || len(f.Places) != refs || len(f.tileLinks) != refs {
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

func (r *Replica) checkTiles() error {
	f := &r.frame
	chained := 0
	for cell, first := range f.Grids {
		for g := first; g != nil; g = g.Next {
			if g.Occupied == 0 || cell != (Cell{Space: g.Space, Cell: g.Cell}) {
				return fmt.Errorf("cell %v has a grid that is empty, or is another's", cell.Cell)
			}
			for at := range f.In(g, g.Occupied) {
				p := &f.Places[at]
				link := f.tileLinks[at]
				if link.grid != g || link.tile != tileAt(p.Position) || g.Cell != stream.CellAt(p.Position) || g.Layer != p.Layer() {
					return fmt.Errorf("ref %d is in the wrong tile or layer", at)
				}
				chained++
			}
		}
	}
	for at, e := range f.Entities {
		if e != nil && e.located && r.config.Policy.Ranks(int(f.Places[at].Class)) {
			chained--
		}
	}
	if chained != 0 {
		return errors.New("the tiles do not have just the ranked entities")
	}
	return nil
}

func (r *Replica) checkLists() error {
	f := &r.frame
	standing := func(at Ref) *stream.Standing { return cmp.Or(f.Places[at].Standing, &noStanding) }
	wideLayer := func(at Ref) Layer {
		if f.IsTiled(at) && r.config.Policy.IsWide(f.Entities[at].Kind) {
			return f.Places[at].Layer()
		}
		return Layer{}
	}
	for _, at := range r.striding {
		if e := f.Entities[at]; e == nil || !e.striding {
			return fmt.Errorf("ref %d is listed as having finished a stride, and has not", at)
		}
	}
	return cmp.Or(
		f.Parties.check("parties", len(f.Places), func(at Ref) uint64 { return standing(at).Party }),
		f.Guilds.check("guilds", len(f.Places), func(at Ref) uint64 { return standing(at).Guild }),
		f.WideRanked.check("wide kinds", len(f.Places), wideLayer))
}

var noStanding stream.Standing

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
