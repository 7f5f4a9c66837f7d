package worker

import (
	"fmt"

	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
)

// The records that workers send each other. A tick's records follow an opTick, and an idle tick has none.
const (
	opTick = iota + 1
	opHandover
	opAccepted
	opGhost
	opUnghost
	opBand
	opCalls
	opAnswer
	opWhere
	opFound
	opBorrow
	opSpace
	opLoaded
	opRecovered
	opOrphan
	opRoster
	opRetired
)

// begin starts a record for another worker.
func (w *Worker) begin(p *link, op byte) []byte {
	if len(p.out) == 0 {
		p.out = wire.AppendVarints(append(p.out, opTick), w.tick)
	}
	return append(p.out, op)
}

// readPeer leaves a tick's records until this worker is past that tick, so that no entity runs a tick twice.
func (w *Worker) readPeer(l *link, r *wire.Reader) bool {
	before := *r
	switch op := r.Byte(); op {
	case opTick:
		if r.Tick() >= w.tick {
			*r = before
			return false
		}
	case opHandover:
		w.arrive(l, r)
	case opAccepted:
		id, generation, tick := r.EntityID(), r.Generation(), r.Tick()
		if t := w.finder.trails[id]; t.generation == generation {
			t.until = max(tick, w.tick) + trailTicks
			w.finder.trails[id] = t
		}
	case opGhost:
		w.readGhost(l, r)
	case opUnghost:
		w.readUnghost(r)
	case opBand:
		w.setBand(r.Float())
	case opCalls:
		w.readBatch(l, r)
	case opAnswer:
		w.readAnswer(r)
	case opWhere:
		w.finder.questions = append(w.finder.questions, question{l, r.EntityID(), r.Uvarint()})
	case opFound:
		w.readFound(l, r)
	case opBorrow:
		w.borrows = append(w.borrows, question{from: l, id: r.EntityID()})
	case opSpace:
		w.mergeSpace(readSpace(r))
	case opLoaded:
		w.inherit(w.cell(w.space(r.Text()), stream.Cell{X: int32(r.Varint()), Z: int32(r.Varint())}))
	case opRecovered:
		w.recovered = max(w.recovered, r.Uvarint())
	case opOrphan:
		w.readOrphan(r)
	case opRoster:
		l.roster = r.Uvarint()
	case opRetired:
		l.retired = true
	default:
		r.Fail(fmt.Errorf("unknown record %d", op))
	}
	return true
}
