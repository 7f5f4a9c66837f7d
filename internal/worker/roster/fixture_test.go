package roster_test

import (
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/throng/throng/internal/store"
	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/internal/worker/mesh"
	"github.com/throng/throng/internal/worker/parttest"
	"github.com/throng/throng/internal/worker/peer"
	"github.com/throng/throng/internal/worker/roster"
)

// The world has workers 1 and 2, and gateways 8 and 9. Gateway 7 is long gone.
const (
	c1 wire.ClientID = 8<<wire.CountBits | 1
	c2 wire.ClientID = 8<<wire.CountBits | 2
	c3 wire.ClientID = 9<<wire.CountBits | 3
	c4 wire.ClientID = 7<<wire.CountBits | 4
)

var (
	guest = stream.Identity{}
	ada   = stream.Identity{Account: "ada"}
)

// world is a worker that has only a roster. It is the roster's roster.World.
type world struct {
	*parttest.Worker
	roster *roster.Roster

	// owners are the clients that have entities here. The join hook gives each client some.
	owners map[wire.ClientID]bool
	// These say what the game is like.
	noHooks, joinPanics, unreadable, joinIsPostponed bool

	postponedJoin func()
	endOfTick     []func()
}

// newWorld returns a world in which every node has long since told the worker all that it knows.
func newWorld(t *testing.T) *world {
	w := newUninformedWorld(t)
	w.Receive(2, peer.Roster{Version: 1})
	w.Receive(8, introduced(0))
	w.Receive(9, introduced(0))
	w.Skip(time.Minute)
	w.Tick()
	return w
}

func newUninformedWorld(t *testing.T) *world {
	w := &world{
		Worker: parttest.New(t, parttest.Options{Peers: []wire.Node{2}, Gateways: []wire.Node{8, 9}}),
		owners: map[wire.ClientID]bool{},
	}
	w.roster = roster.New(w.Clock, w.Mesh, w.Groups, w.Saver, w)
	w.Part = parttest.Part{
		BeginTick:      w.roster.BeginTick,
		LoseGateway:    w.roster.LoseGateway,
		LosePeer:       w.roster.LosePeer,
		NodesChanged:   w.roster.ShareOrphans,
		FromPeer:       w.takeFromPeer,
		FromGateway:    w.readFromGateway,
		BeforeGameCode: w.roster.Tend,
		BeforeNews:     w.endTick,
		Check:          w.roster.Check,
	}
	return w
}

func (w *world) takeFromPeer(from *mesh.Link, m peer.Record) error {
	switch m := m.(type) {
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
	default:
		return fmt.Errorf("a roster takes no %T", m)
	}
	return nil
}

func (w *world) readFromGateway(from *mesh.Link, r *wire.Reader) {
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
	default:
		r.Fail(fmt.Errorf("a roster takes no record %d", op))
	}
}

func (w *world) Rehome(client wire.ClientID, change func()) {
	before := w.roster.Home(client)
	change()
	after := w.roster.Home(client)
	switch {
	case !w.owners[client] || after == before:
	case after == nil:
		w.Note("%s's entities have no gateway", parttest.Client(client))
	default:
		w.Note("%s's entities go to gateway %d", parttest.Client(client), after.Node)
	}
}

func (w *world) Owns(client wire.ClientID) bool { return w.owners[client] }
func (w *world) Owners() []wire.ClientID        { return slices.Collect(maps.Keys(w.owners)) }
func (w *world) HasJoinHook() bool              { return !w.noHooks }
func (w *world) HasLeaveHook() bool             { return !w.noHooks }

func (w *world) Abandon(client wire.ClientID) {
	if w.owners[client] {
		delete(w.owners, client)
		w.Note("%s's entities are put away", parttest.Client(client))
	}
}

func (w *world) RestoreAccount(_ roster.Who, records []store.Record) (anyRestored, readable bool) {
	return len(records) > 0, !w.unreadable
}

func (w *world) TellAtEndOfTick(gateway *mesh.Link, record []byte) {
	w.endOfTick = append(w.endOfTick, func() { gateway.Out = append(gateway.Out, record...) })
}

func (w *world) endTick() {
	for _, tell := range w.endOfTick {
		tell()
	}
	w.endOfTick = nil
}

func (w *world) RunJoinHook(who roster.Who, returning bool, wanted func() bool, done func(panicked bool)) {
	hook := "OnJoin"
	if returning {
		hook = "OnReturn"
	}
	run := func() {
		if wanted() && !w.noHooks {
			w.Note("%s %s", hook, parttest.Client(who.Client))
			w.owners[who.Client] = true
		}
		done(w.joinPanics)
	}
	if w.joinIsPostponed {
		w.postponedJoin = run
	} else {
		run()
	}
}

func (w *world) RunLeaveHook(who roster.Who, done func()) {
	w.Note("OnLeave %s", parttest.Client(who.Client))
	done()
}

// introduced is a gateway's word that it has told of all its clients, of which this is its highest.
type introduced wire.ClientID

func (last introduced) Append(b []byte) []byte {
	return stream.AppendIntroduced(b, wire.ClientID(last))
}

// join returns the record of a new session that another worker hosts.
func (w *world) join(client wire.ClientID, who stream.Identity) stream.Join {
	return stream.Join{Client: client, Identity: who, Tick: w.Clock.Tick, Term: 1}
}

// host returns the record of a new session that this worker is to host.
func (w *world) host(client wire.ClientID, who stream.Identity) stream.Join {
	m := w.join(client, who)
	m.Host = true
	return m
}

// resumeC1 returns the record of a gateway that wants to take c1 over.
func resumeC1(term uint64) stream.Join {
	return stream.Join{Client: c1, Term: term, Asks: true}
}

// greeted returns a gateway's word that a worker has run a session's join hook.
func greeted(client wire.ClientID, host wire.Node) *stream.Memo {
	return &stream.Memo{Client: client, Host: host, Greeted: true, Avatar: 7}
}

// claimed returns the store's reply to one claim, with the records that were put away.
func claimed(records ...store.Record) store.Reply {
	return store.Reply{Claims: []store.Claim{{Records: records}}}
}

// joinElsewhere gives c1 a session on gateway 8, whose join hook has run on worker 2.
func (w *world) joinElsewhere(who stream.Identity) {
	w.T.Helper()
	w.Receive(8, w.join(c1, who), greeted(c1, 2))
	w.Tick()
}

// joinAsGuest gives c1 a session on gateway 8, whose join hook has run here.
func (w *world) joinAsGuest() {
	w.T.Helper()
	w.Receive(8, w.host(c1, guest))
	w.Tick("OnJoin c1", "to 8: Joined c1", "to store: partial; Segment 1.1 [entry1]")
	w.Reply(store.Reply{})
	w.Receive(8, greeted(c1, parttest.Self))
	w.Tick()
}

// claimForAda takes c1 as far as the claim for its account.
func (w *world) claimForAda() {
	w.T.Helper()
	w.Receive(8, w.host(c1, ada))
	w.Tick("to 2: AskClear c1 of ada")
	w.Receive(2, peer.Clear{Client: c1})
	w.Tick("to store: partial; claim ada")
}

// sweep has the next tick sweep. A real worker does so every 32 ticks.
func (w *world) sweep() { w.Do(w.roster.Sweep) }
