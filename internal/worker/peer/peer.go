// Package peer is the language between workers. Each direction is an ordered stream of bytes: records, each an op and then
// its fields. A tick's records follow a Tick, and an idle tick has none.
//
// The package has only the records' types and their bytes. It holds no state, and acts on no record.
// It is apart from package stream because these records carry the store's types, and the store imports that package.
package peer

import (
	"fmt"

	"github.com/throng/throng/internal/store"
	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/internal/worker/wants"
)

// Record is any of the package's records.
type Record interface {
	// Append writes the record with its op.
	Append(b []byte) []byte
}

// The ops. Workers of two builds share a stream during a deploy, so a new op goes at the end.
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
	opCallsAnswer
	opCallsGiven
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
	opInvite
	opNotHere
)

// Tick begins the records of one of the sender's ticks.
type Tick struct{ Tick wire.Tick }

// Append implements Record.
func (m Tick) Append(b []byte) []byte { return wire.AppendVarints(append(b, opTick), m.Tick) }

// Reader parses records. It reuses the two that every tick has, so that the steady tick allocates nothing.
type Reader struct {
	tick  Tick
	ghost Ghost
}

// Read parses the next record. A *Tick or a *Ghost is valid until the next call, and the other records come as values.
// A record may share the stream's memory. If the bytes are corrupt, r fails, and the record means nothing.
func (p *Reader) Read(r *wire.Reader) Record {
	switch op := r.Byte(); op {
	case opTick:
		p.tick = Tick{Tick: r.Tick()}
		return &p.tick
	case opGhost:
		p.ghost.read(r)
		return &p.ghost
	case opUnghost:
		return Unghost{ID: r.EntityID(), Generation: r.Generation(), To: r.Node(), Despawned: r.Bool()}
	case opHandover:
		return readHandover(r)
	case opAccepted:
		return Accepted{ID: r.EntityID(), Generation: r.Generation(), Tick: r.Tick()}
	case opRestore:
		return readRestore(r)
	case opWhere:
		return Where{ID: r.EntityID(), Round: r.Uvarint()}
	case opFound:
		return Found{ID: r.EntityID(), Round: r.Uvarint(), At: r.Node(), Generation: r.Generation(), Settled: r.Uvarint(), Tick: r.Tick()}
	case opBorrow:
		return readBorrow(r)
	case opInvite:
		return Invite{ID: r.EntityID(), Weight: r.Uvarint()}
	case opNotHere:
		return NotHere{ID: r.EntityID()}
	case opCannotLend:
		return CannotLend{ID: r.EntityID()}

	case opWant:
		return Want{Subject: wants.ReadSubject(r), On: r.Bool()}
	case opRound:
		return Round{Round: r.Uvarint(), View: r.Uvarint()}
	case opRoundAnswer:
		return RoundAnswer{Round: r.Uvarint(), Echoes: readNodes(r)}
	case opPleaseEcho:
		return PleaseEcho{To: r.Node(), Round: r.Uvarint()}
	case opEcho:
		return Echo{OnBehalfOf: r.Node(), Round: r.Uvarint()}

	case opCalls:
		return Calls{Number: r.Uvarint(), Calls: readCalls(r)}
	case opCallsAnswer:
		return CallsAnswer{Number: r.Uvarint(), Taken: r.Uvarint(), TargetIsHere: r.Bool()}
	case opCallsGiven:
		return CallsGiven{Calls: readCalls(r)}
	case opRecall:
		return Recall{Sender: r.EntityID()}
	case opRecalled:
		return Recalled{Sender: r.EntityID()}

	case opSegment:
		return Segment{Segment: store.ReadSegment(r)}
	case opWritten:
		return Written{Number: r.Uvarint()}
	case opSpace:
		return Space{State: store.ReadSpace(r)}
	case opLoaded:
		return Loaded{Space: r.Text(), Cell: stream.Cell{X: int32(r.Varint()), Z: int32(r.Varint())}}
	case opRecovered:
		return Recovered{Membership: r.Uvarint()}
	case opOpen:
		return Open{}
	case opRetired:
		return Retired{}

	case opOrphan:
		return readOrphan(r)
	case opRoster:
		return Roster{Version: r.Uvarint()}
	case opPresence:
		return Presence{Client: r.ClientID(), Account: r.Text()}
	case opFarewell:
		return Farewell{Client: r.ClientID(), Account: r.Text()}
	case opAskClear:
		return AskClear{Account: r.Text(), Client: r.ClientID(), Joined: r.Tick()}
	case opClear:
		return Clear{Client: r.ClientID()}
	default:
		r.Fail(fmt.Errorf("unknown record %d", op))
		return nil
	}
}

func appendNodes(b []byte, nodes []wire.Node) []byte {
	b = wire.AppendUvarints(b, uint64(len(nodes)))
	for _, n := range nodes {
		b = wire.AppendUvarints(b, uint64(n))
	}
	return b
}

func readNodes(r *wire.Reader) (nodes []wire.Node) {
	for range r.Items() {
		nodes = append(nodes, r.Node())
	}
	return nodes
}
