package parttest

import (
	"errors"
	"fmt"
	"strings"

	"github.com/throng/throng/internal/record"
	"github.com/throng/throng/internal/store"
	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/internal/worker/mesh"
	"github.com/throng/throng/internal/worker/peer"
)

// This file turns what a worker has sent into the lines of a transcript.

// Client returns the name that a client has in transcripts.
func Client(id wire.ClientID) string { return fmt.Sprintf("c%d", countOf(id)) }

func countOf[ID wire.ClientID | wire.EntityID](id ID) ID { return id & (1<<wire.CountBits - 1) }

// Text quotes a value that is a single text, as every message, reply and state in a transcript is. For a long text, it gives the size.
func Text(value []byte) string {
	const longest = 100
	r := wire.NewReader(value)
	text := r.Text()
	if len(text) > longest {
		return fmt.Sprintf("(%d KiB)", len(text)>>10)
	}
	return fmt.Sprintf("%q", text)
}

// when returns some words if a condition holds.
func when(holds bool, format string, args ...any) string {
	if !holds {
		return ""
	}
	return fmt.Sprintf(format, args...)
}

func list(items []string) string { return "[" + strings.Join(items, ", ") + "]" }

func (w *Worker) noteOutput() error {
	errPeers := w.noteRecords(w.Mesh.Peers, w.describeForPeer)
	errGateways := w.noteRecords(w.Mesh.Gateways, describeForGateway)
	if request := w.Saver.Request(); request != nil {
		w.Request = request
		w.keepRecords(request)
		w.Note("to store: %s", describeRequest(request))
	}
	return errors.Join(errPeers, errGateways)
}

// noteRecords adds a line for each record on some links, unless describe returns nothing for the record.
func (w *Worker) noteRecords(links []*mesh.Link, describe func(*wire.Reader) string) error {
	for _, l := range links {
		r := wire.NewReader(l.Out)
		for r.Len() > 0 && r.Err() == nil {
			if line := describe(&r); line != "" {
				w.Note("to %d: %s", l.Node, line)
			}
		}
		if r.Err() != nil {
			return fmt.Errorf("the records for node %d: %w", l.Node, r.Err())
		}
	}
	return nil
}

func (w *Worker) describeForPeer(r *wire.Reader) string {
	switch m := new(peer.Reader).Read(r).(type) {
	case *peer.Tick:
		return ""

	case peer.Where:
		return fmt.Sprintf("Where e%d, round %d", m.ID, m.Round)
	case peer.Found:
		place := when(m.At != 0, "at %d", m.At) + when(m.At == 0, "nowhere")
		unsettled := when(m.Settled != w.Mesh.View.Membership, ", unsettled")
		return fmt.Sprintf("Found e%d, round %d: %s, generation %d%s", m.ID, m.Round, place, m.Generation, unsettled)
	case peer.Accepted:
		return fmt.Sprintf("Accepted e%d, generation %d", m.ID, m.Generation)

	case peer.Calls:
		return fmt.Sprintf("Calls %d %s", m.Number, DescribeCalls(m.Calls))
	case peer.CallsAnswer:
		return fmt.Sprintf("CallsAnswer %d: taken %d%s", m.Number, m.Taken, when(m.TargetIsHere, ", target is here"))
	case peer.CallsGiven:
		return "CallsGiven " + DescribeCalls(m.Calls)
	case peer.Recall:
		return fmt.Sprintf("Recall e%d", m.Sender)
	case peer.Recalled:
		return fmt.Sprintf("Recalled e%d", m.Sender)

	case peer.Segment:
		return describeSegment(m.Segment)
	case peer.Written:
		return fmt.Sprintf("Written %d", m.Number)
	case peer.Recovered:
		return fmt.Sprintf("Recovered %d", m.Membership)

	case peer.Orphan:
		return fmt.Sprintf("Orphan %s, term %d, %d ticks left", Client(m.Join.Client), m.Join.Term, m.Until-w.Clock.Tick)
	case peer.Roster:
		return fmt.Sprintf("Roster %d", m.Version)
	case peer.Presence:
		return "Presence " + Client(m.Client) + when(m.Account != "", " of %s", m.Account)
	case peer.Farewell:
		return "Farewell " + Client(m.Client) + when(m.Account != "", " of %s", m.Account)
	case peer.AskClear:
		return fmt.Sprintf("AskClear %s of %s", Client(m.Client), m.Account)
	case peer.Clear:
		return "Clear " + Client(m.Client)
	default:
		return fmt.Sprintf("%T%+v", m, m)
	}
}

// DescribeCalls returns calls as transcripts show them.
func DescribeCalls(calls []peer.Call) string {
	var items []string
	for _, c := range calls {
		item := fmt.Sprintf("%s for e%d", Text(c.Saved.Message.Data), c.Saved.To) + when(c.ID != 0, " as entry%d", countOf(c.ID))
		items = append(items, item+when(c.Saved.Failure != nil, " (failed)")+when(c.Forwarded, " (forwarded)"))
	}
	return list(items)
}

func describeForGateway(r *wire.Reader) string {
	switch op := stream.Op(r.Byte()); op {
	case stream.OpTick:
		new(stream.Tick).Read(r)
		return ""
	case stream.OpJoined:
		return "Joined " + Client(stream.ReadClient(r))
	case stream.OpEnded:
		client := stream.ReadClient(r)
		why := r.Text()
		return "Ended " + Client(client) + when(why != "", ": %s", why)
	case stream.OpAdopted:
		client := stream.ReadClient(r)
		r.Byte() // the memo's own op
		var memo stream.Memo
		memo.Read(r)
		return "Adopted " + Client(client) + when(memo.Avatar != 0, ", avatar e%d", memo.Avatar) + when(memo.Space != "", ", in %s", memo.Space)
	case stream.OpMoved:
		var m stream.Moved
		m.Read(r)
		return fmt.Sprintf("Moved %s, term %d", Client(m.Client), m.Term)
	case stream.OpKick:
		var m stream.Kick
		m.Read(r)
		return fmt.Sprintf("Kick %s: %s", Client(m.Client), m.Reason)
	case stream.OpFocus:
		var m stream.Focus
		m.Read(r)
		return fmt.Sprintf("Focus %s, points %d", Client(m.Client), len(m.Points))
	case stream.OpAnswer:
		var m stream.Answer
		m.Read(r)
		if m.Failed {
			return fmt.Sprintf("Answer %d failed: %s", m.Number, m.Data)
		}
		return fmt.Sprintf("Answer %d %s", m.Number, Text(m.Data))
	default:
		r.Fail(fmt.Errorf("transcripts have no words for record %d", op))
		return ""
	}
}

func describeRequest(r *store.Request) string {
	parts := []string{when(r.Whole, "whole") + when(!r.Whole, "partial")}
	for _, s := range r.Segments {
		parts = append(parts, describeSegment(s))
	}
	if len(r.Log) > 0 {
		parts = append(parts, "log "+list(describeLog(r.Log)))
	}
	for _, key := range r.Claims {
		parts = append(parts, "claim "+key.Name)
	}
	for _, l := range r.Lookups {
		parts = append(parts, "look up "+describeLookup(l))
	}
	for _, token := range r.Tokens {
		parts = append(parts, "spend "+token.Once)
	}
	if r.Recover != nil {
		parts = append(parts, fmt.Sprintf("recover membership %d of %v", r.Recover.Membership, r.Recover.Workers))
	}
	return strings.Join(parts, "; ")
}

func describeLookup(l store.Lookup) string {
	if l.Name == (store.Name{}) {
		return fmt.Sprintf("e%d", l.ID)
	}
	return l.Name.Kind + " " + l.Name.Text + when(l.ID != 0, " or make e%d", l.ID)
}

var opNames = map[store.Op]string{store.Bind: "bind", store.Release: "release"}

func describeSegment(s *store.Segment) string {
	items := describeLog(s.Log)
	for _, c := range s.Changes {
		items = append(items, opNames[c.Op]+" "+c.Key.Name)
	}
	for _, space := range s.Spaces {
		items = append(items, "space "+space.Name)
	}
	if s.Started {
		items = append(items, "started")
	}
	return fmt.Sprintf("Segment %d.%d %s", s.Origin, s.Number, list(items))
}

func describeLog(log []byte) (items []string) {
	for _, r := range readLog(log) {
		item := fmt.Sprintf("entry%d", countOf(r.ID))
		if record.IsEntity(r.ID) {
			state := Text(r.Data)
			item = fmt.Sprintf("e%d", r.ID) + when(state != `""`, " %s", state)
		}
		items = append(items, item+when(len(r.Data) == 0, " ended")+when(r.Holder != r.Writer, " for %d", r.Holder))
	}
	return items
}

func readLog(log []byte) (records []store.Record) {
	r := wire.NewReader(log)
	for r.Len() > 0 && r.Err() == nil {
		records = append(records, store.ReadRecord(&r))
	}
	return records
}

func (w *Worker) keepRecords(request *store.Request) {
	// The log is copied, since the saver uses its memory again.
	var log []byte
	for _, s := range request.Segments {
		log = append(log, s.Log...)
	}
	log = append(log, request.Log...)
	for _, r := range readLog(log) {
		w.stored[r.ID] = r
	}
}
