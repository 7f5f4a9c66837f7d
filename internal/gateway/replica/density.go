package replica

import "github.com/throng/throng/internal/stream"

// fitRanges fits the range of each new character to the crowd round it. The other characters take turns.
func (r *Replica) fitRanges(step uint64) {
	if observer := &r.settings.Observer; observer.Thins() {
		for _, at := range r.uncounted {
			r.fitRange(at)
		}
		every := observer.RescheduleTicks
		for at := int(step % uint64(every)); at < len(r.frame.Places); at += every {
			r.fitRange(Ref(at))
		}
	}
	r.uncounted = r.uncounted[:0]
}

func (r *Replica) fitRange(at Ref) {
	p := &r.frame.Places[at]
	if p.ID == 0 || !r.isCharacter(p.Class) {
		return
	}
	whole := r.frame.Entities[at].Kind.Sight(r.settings.Interest.Range)
	p.Range = r.settings.Observer.DenseRange(whole, p.Range, r.countNeighbours(p))
}

// countNeighbours counts the other characters that crowd a place. It looks outwards, and stops once more would make no difference.
func (r *Replica) countNeighbours(p *Place) (count int) {
	observer := &r.settings.Observer
	r.listCharacterGrids(p)
	for searched := 0.0; ; {
		radius := min(max(TileSize/2, 2*searched), observer.DensityRadius)
		for _, g := range r.grids {
			tiles := g.Around(p.Position, radius)
			if searched > 0 {
				tiles &^= g.Around(p.Position, searched)
			}
			for at := range r.frame.In(g, tiles) {
				if other := &r.frame.Places[at]; other != p && observer.Crowds(p.Position, other.Position) {
					count++
				}
				if count > observer.HighDensity {
					return count
				}
			}
		}
		if radius == observer.DensityRadius {
			return count
		}
		searched = radius
	}
}

// listCharacterGrids lists the grids of characters that come within the density radius of a place.
func (r *Replica) listCharacterGrids(p *Place) {
	r.cells = stream.AppendCells(r.cells[:0], p.Position, r.settings.Observer.DensityRadius)
	r.grids = r.grids[:0]
	for _, cell := range r.cells {
		for g := r.frame.Grids[Cell{Space: p.Space, Cell: cell}]; g != nil; g = g.Next {
			if r.isCharacter(g.Class) {
				r.grids = append(r.grids, g)
			}
		}
	}
}

func (r *Replica) isCharacter(class uint16) bool { return r.config.Schema.Classes[class].Character }
