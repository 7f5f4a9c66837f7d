package worker

import (
	"fmt"

	"github.com/throng/throng/internal/store"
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
	opWant
	opRound
	opRoundAnswer
	opPleaseEcho
	opEcho
	opCalls
	opAnswer
	opReturned
	opRecall
	opRecalled
	opWhere
	opFound
	opBorrow
	opCannotLend
	opRestore
	opSegment
	opWritten
	opSpace
	opLoaded
	opRecovered
	opOrphan
	opRoster
	opPresence
	opFarewell
	opAskClear
	opClear
	opOpen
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
		w.readHandover(l, r)
	case opAccepted:
		w.readAccepted(l, r)
	case opGhost:
		w.readGhost(l, r)
	case opUnghost:
		w.readUnghost(r)
	case opWant:
		w.readWant(l, r)
	case opRound:
		w.readRound(l, r)
	case opRoundAnswer:
		w.readRoundAnswer(l, r)
	case opPleaseEcho:
		w.sight.echoes = append(w.sight.echoes, echo{to: r.Node(), onBehalfOf: l.node, round: r.Uvarint()})
	case opEcho:
		w.sight.wants.Echo(l.node, r.Node(), r.Uvarint())
	case opCalls:
		w.readBatch(l, r)
	case opAnswer:
		w.readAnswer(r)
	case opReturned:
		for _, c := range w.withoutDropped(w.readCalls(r)) {
			w.takeOver(c)
		}
	case opRecall:
		w.calls.recalls.owed = append(w.calls.recalls.owed, question{from: l, id: r.EntityID()})
	case opRecalled:
		delete(w.calls.recalls.awaited, r.EntityID())
	case opWhere:
		w.finder.questions = append(w.finder.questions, question{l, r.EntityID(), r.Uvarint()})
	case opFound:
		w.readFound(l, r)
	case opBorrow:
		w.borrows = append(w.borrows, question{from: l, id: r.EntityID()})
	case opCannotLend:
		w.followMember(l, r.EntityID())
	case opRestore:
		w.readPassed(l, r)
	case opSegment:
		if s := store.ReadSegment(r); r.Err() == nil {
			w.linking.groups.Chain.Add(l.node, s)
		}
	case opWritten:
		w.linking.groups.WrittenBy(l.node, r.Uvarint())
	case opSpace:
		w.mergeSpace(store.ReadSpace(r), w.linking.groups.Sealed())
	case opLoaded:
		w.inherit(w.cell(w.space(r.Text()), stream.Cell{X: int32(r.Varint()), Z: int32(r.Varint())}))
	case opRecovered:
		w.recovered = max(w.recovered, r.Uvarint())
	case opOrphan:
		w.readOrphan(r)
	case opRoster:
		l.roster = r.Uvarint()
	case opPresence:
		w.expectRestored(r.ClientID(), r.Text())
	case opFarewell:
		w.takeFarewell(r.ClientID(), r.Text())
	case opAskClear:
		w.clearances = append(w.clearances, clearance{l, r.Text(), session{Session: Session{Client: r.ClientID()}, joined: r.Tick()}})
	case opClear:
		w.readClear(l, r.ClientID())
	case opOpen:
		l.open = true
	case opRetired:
		l.retired = true
	default:
		r.Fail(fmt.Errorf("unknown record %d", op))
	}
	return true
}
