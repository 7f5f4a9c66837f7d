package worker

import (
	"fmt"

	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/internal/worker/mesh"
	"github.com/throng/throng/internal/worker/peer"
)

// This file gives each thing that comes from another node, or from the directory, to the part that acts on it.

// takeView goes on to the directory's latest view.
func (w *Worker) takeView() {
	if before := w.mesh.TakeView(w.loseGateway, w.losePeer); before != nil {
		w.seamsMoved()
		w.sight.noteView()
		if w.mesh.View.Membership != before.Membership {
			w.workersChanged()
		}
		if w.mesh.View.Roster != before.Roster {
			w.roster.ShareOrphans()
		}
	}
	if w.mesh.Settle() {
		w.demand.noteChange()
	}
}

func (w *Worker) seamsMoved() {
	w.grid.resurvey()
	w.ghosts.markStale()
	w.demand.noteChange()
}

func (w *Worker) loseGateway(gateway *mesh.Link) {
	w.roster.LoseGateway(gateway)
	w.audiences.loseGateway(gateway)
}

func (w *Worker) losePeer(p *mesh.Link) {
	w.sight.losePeer(p)
	w.roster.LosePeer(p)
}

// workersChanged is this worker's first step towards a recovery. It stops listening to those that are gone, and writes a whole checkpoint.
func (w *Worker) workersChanged() {
	w.saver.WantWhole()
	w.finder.LoseWorkers()
	w.ghosts.loseWorkers()
	w.groups.LoseWorkers()
}

// readFromPeer reads one record. It leaves a tick's records until this worker is past that tick, so that no entity runs a tick twice.
func (w *Worker) readFromPeer(from *mesh.Link, r *wire.Reader) (goOn bool) {
	unread := *r
	m := w.peerReader.Read(r)
	if r.Err() != nil {
		return false
	}
	if next, isTick := m.(*peer.Tick); isTick && next.Tick >= w.clock.Tick {
		*r = unread
		return false
	}
	if err := w.takeFromPeer(from, m); err != nil {
		r.Fail(err)
	}
	return true
}

func (w *Worker) takeFromPeer(from *mesh.Link, m peer.Record) error {
	switch m := m.(type) {
	case *peer.Ghost:
		return w.ghosts.takeGhost(from, m)
	case peer.Unghost:
		w.ghosts.takeUnghost(m)
	case peer.Handover:
		w.handovers.takeHandover(from, m)
	case peer.Restore:
		w.restorer.takeRestore(from, m)
	case peer.Borrow:
		w.transactions.takeBorrow(from, m)
	case peer.CannotLend:
		w.transactions.takeCannotLend(from, m)
	case peer.Invite:
		w.transactions.takeInvite(m)
	case peer.NotHere:
		w.transactions.takeNotHere(from, m)

	case peer.Accepted:
		w.finder.TakeAccepted(from, m)
	case peer.Where:
		w.finder.TakeWhere(from, m)
	case peer.Found:
		w.finder.TakeFound(from, m)

	case peer.Want:
		w.sight.takeWant(from, m)
	case peer.Round:
		w.sight.takeRound(from, m)
	case peer.RoundAnswer:
		w.sight.takeRoundAnswer(from, m)
	case peer.PleaseEcho:
		w.sight.takePleaseEcho(from, m)
	case peer.Echo:
		w.sight.takeEcho(from, m)

	case peer.Calls:
		return w.router.TakeCalls(from, m)
	case peer.CallsAnswer:
		w.router.TakeAnswer(m)
	case peer.CallsGiven:
		return w.router.TakeGiven(m)
	case peer.Recall:
		w.router.TakeRecall(from, m)
	case peer.Recalled:
		w.router.TakeRecalled(m)

	case peer.Segment:
		w.groups.TakeSegment(from, m)
	case peer.Written:
		w.groups.TakeWritten(from, m)
	case peer.Space:
		w.spaces.merge(m.State, w.groups.Received())
	case peer.Loaded:
		w.demand.takeLoaded(m)
	case peer.Recovered:
		w.mesh.TakeRecovered(m)
	case peer.Open:
		from.TakeOpen()
	case peer.Retired:
		from.TakeRetired()

	case peer.Orphan:
		w.roster.TakeOrphan(m)
	case peer.Roster:
		w.roster.TakeRoster(from, m)
	case peer.Presence:
		w.roster.TakePresence(m)
	case peer.Farewell:
		w.roster.TakeFarewell(m)
	case peer.AskClear:
		w.roster.TakeAskClear(from, m)
	case peer.Clear:
		w.roster.TakeClear(from, m)
	}
	return nil
}

// readFromGateway reads one record, and acts on it.
func (w *Worker) readFromGateway(from *mesh.Link, r *wire.Reader) (goOn bool) {
	switch op := stream.Op(r.Byte()); op {
	case stream.OpJoin:
		var m stream.Join
		m.Read(r)
		w.roster.TakeJoin(from, m)
	case stream.OpLeave:
		var m stream.Leave
		m.Read(r)
		w.roster.TakeLeave(from, m)
	case stream.OpMemo:
		var m stream.Memo
		m.Read(r)
		w.roster.TakeMemo(from, m)
	case stream.OpIntroduced:
		w.roster.TakeIntroduced(from, stream.ReadClient(r))

	case stream.OpInput:
		var m stream.Input
		m.Read(r)
		w.inputs.takeInput(from, m)
	case stream.OpCommand:
		var m stream.Command
		m.Read(r)
		w.commands.takeCommand(from, m)
	case stream.OpAsk:
		var m stream.Ask
		m.Read(r)
		w.router.TakeAsk(from, &m)

	case stream.OpWatch:
		var m stream.Watch
		m.Read(r)
		w.audiences.takeWatch(from, m)
	case stream.OpFollow:
		w.audiences.follow(from, stream.ReadID(r), r.Bool())
	case stream.OpOnlookers:
		w.audiences.readOnlookers(from, r)
	case stream.OpKeyframes:
		w.streams.hurryKeyframes(stream.ReadID(r))
	default:
		r.Fail(fmt.Errorf("unknown record %d", op))
	}
	return true
}
