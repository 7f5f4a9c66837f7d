package replica

import "github.com/throng/throng/internal/stream"

// ResetRanges gives every entity its whole range again. Call it when the operator's settings have changed.
func (r *Replica) ResetRanges() {
	for at, e := range r.frame.Entities {
		if e != nil {
			r.frame.Places[at].Range = e.Kind.Sight(r.settings.Interest.Range)
			r.uncounted = append(r.uncounted, Ref(at))
		}
	}
}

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
	if p.ID == 0 || !r.isCharacter(p) {
		return
	}
	whole := r.frame.Entities[at].Kind.Sight(r.settings.Interest.Range)
	p.Range = r.settings.Observer.DenseRange(whole, p.Range, r.countNeighbours(p))
}

// countNeighbours counts the other characters that crowd a place. It stops once more would make no difference.
func (r *Replica) countNeighbours(p *Place) (count int) {
	observer := &r.settings.Observer
	r.cells = stream.AppendCells(r.cells[:0], p.Position, observer.DensityRadius)
	r.cells = append(r.cells, stream.Wide)
	for _, cell := range r.cells {
		members := r.frame.Members[Cell{Space: p.Space, Cell: cell}]
		for i := 0; i < len(members) && count <= observer.HighDensity; i++ {
			other := &r.frame.Places[members[i]]
			if other != p && r.isCharacter(other) && observer.Crowds(p.Position, other.Position) {
				count++
			}
		}
	}
	return count
}

func (r *Replica) isCharacter(p *Place) bool { return r.config.Schema.Classes[p.Class].Character }
