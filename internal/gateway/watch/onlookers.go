package watch

import (
	"fmt"
	"slices"

	"github.com/throng/throng/geom"
	"github.com/throng/throng/internal/gateway/outbox"
	"github.com/throng/throng/internal/gateway/replica"
	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
)

// Onlookers gathers the points that clients look from, and reports them to the workers space by space.
type Onlookers struct {
	workers *outbox.Workers
	// spaces are those of the last report, and any that have been added since.
	spaces []onlookers
	index  map[replica.Space]int // into spaces
	due    wire.Tick
}

type onlookers struct {
	space  replica.Space
	points []geom.Vec3
}

// NewOnlookers returns a report that is due at once.
func NewOnlookers(workers *outbox.Workers) *Onlookers {
	return &Onlookers{workers: workers, index: map[replica.Space]int{}}
}

// Due reports whether it is time for the next report.
func (o *Onlookers) Due(tick wire.Tick) bool { return tick >= o.due }

// Add puts a point in the next report.
func (o *Onlookers) Add(space replica.Space, point geom.Vec3) {
	i, known := o.index[space]
	if !known {
		i = len(o.spaces)
		o.index[space] = i
		o.spaces = append(o.spaces, onlookers{space: space})
	}
	o.spaces[i].points = append(o.spaces[i].points, point)
}

// Report sends the points that have been added, and says when the next report is due. A space that has lost its last
// onlooker is reported once more, with no points.
func (o *Onlookers) Report(nextDue wire.Tick) {
	for _, s := range o.spaces {
		record := stream.Onlookers{Space: s.space.Value(), Points: s.points}
		o.workers.Broadcast(record.Append(o.workers.Scratch()))
	}
	o.spaces = slices.DeleteFunc(o.spaces, func(s onlookers) bool { return len(s.points) == 0 })
	clear(o.index)
	for i := range o.spaces {
		s := &o.spaces[i]
		s.points = s.points[:0]
		o.index[s.space] = i
	}
	o.due = nextDue
}

// Check returns an error unless the index and the list of spaces agree.
func (o *Onlookers) Check() error {
	if len(o.index) != len(o.spaces) {
		return fmt.Errorf("%d spaces have onlookers, and %d are in the index", len(o.spaces), len(o.index))
	}
	for i, s := range o.spaces {
		if o.index[s.space] != i {
			return fmt.Errorf("the onlookers of space %q are not where the index says", s.space.Value())
		}
	}
	return nil
}
