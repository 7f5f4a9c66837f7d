package replica

import (
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/throng/throng/internal/gateway/gatewaytest"
	"github.com/throng/throng/internal/gateway/policy"
	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/settings"
)

// script gives a replica the records of workers 1, 2 and 3. It is the replica's Listener.
type script struct {
	*Replica
	Transcript
	t     *testing.T
	tick  wire.Tick
	steps uint64
}

func newScript(t *testing.T) *script {
	s := &script{t: t, tick: 100}
	game := Schema()
	s.Replica = New(Config{
		Schema: game, Policy: policy.New(new(settings.Default()), game, nil), Listener: s,
		Followed: func(wire.EntityID) bool { return false }, Faults: map[string]uint64{},
	})
	s.SetView(View(1, 1, 2, 3))
	return s
}

// withWalker returns a script in which worker 1 has the entity 7, which is client 5's and is at 0.
func withWalker(t *testing.T) *script {
	s := newScript(t)
	s.from(1, s.stay(0, 0, 0))
	s.skipStep()
	return s
}

// stay returns the snapshot with which a stay of entity 7 begins.
func (s *script) stay(from wire.Node, generation wire.Generation, x int32) []byte {
	m := Snapshot(7, s.tick, x)
	m.Owner = 5
	m.From = from
	m.Generation = generation
	return m.Append(nil)
}

// from applies a worker's records for the present tick.
func (s *script) from(worker wire.Node, records ...[]byte) {
	s.t.Helper()
	in := wire.NewReader(append(stream.Tick{Tick: s.tick}.Append(nil), slices.Concat(records...)...))
	s.Apply(worker, &stream.Tick{}, &in)
	Must(s.t, in.Err())
	Equal(s.t, "the bytes left unread", in.Len(), 0)
}

// wait moves the replica's clock on.
func (s *script) wait(d time.Duration) { s.BeginStep(s.now + d) }

// step runs a Step. It compares what the listener has heard since the last one, and then the news and the events that a lane would read.
func (s *script) step(want ...string) {
	s.t.Helper()
	s.run()
	s.Expect(s.t, want...)
}

// skipStep runs a Step, and ignores what has happened.
func (s *script) skipStep() {
	s.t.Helper()
	s.run()
	s.Skip()
}

func (s *script) run() {
	s.t.Helper()
	s.steps++
	s.DropAbandoned()
	s.Prepare(s.steps)
	Must(s.t, s.Check())
	for _, at := range s.frame.WithNews {
		p := &s.frame.Places[at]
		s.Addf("%d at %v: %s", p.ID, p.Position.X, describeNews(s.frame.News[at]))
	}
	for _, event := range s.frame.Events {
		s.Addf("%d emits %s", s.frame.Places[event.Entity].ID, Text(event.Message))
	}
	s.EndStep()
	Must(s.t, s.Check())
	s.tick++
}

// describeNews leaves out Final and Rerated, which come with every snapshot.
func describeNews(n News) string {
	var words []string
	for bit, word := range []string{"moved", "", "sudden", "reframed", "", "changed", "redecide", "gone"} {
		if n>>bit&1 != 0 && word != "" {
			words = append(words, word)
		}
	}
	return strings.Join(words, " ")
}

func (s *script) entity(id wire.EntityID) *Entity { return s.frame.Entities[s.frame.Index[id]] }

func (s *script) Added(owner wire.ClientID, at Ref) {
	if owner != 0 {
		s.Addf("client %d gains %d", owner, s.frame.Entities[at].ID)
	}
}

func (s *script) Reowned(from, to wire.ClientID, at Ref) {
	s.Addf("%d passes from client %d to %d", s.frame.Entities[at].ID, from, to)
}

func (s *script) LostInCrash(owner wire.ClientID) { s.Addf("client %d loses an entity", owner) }

func (s *script) ChangedWorker(e *Entity, nextInput uint64) {
	switch {
	case e.Owner == 0:
	case nextInput == math.MaxUint64:
		s.Addf("%d is on worker %d", e.ID, e.Worker)
	default:
		s.Addf("%d is on worker %d, and wants input %d", e.ID, e.Worker, nextInput)
	}
}

func (s *script) Event(to wire.ClientID, event Event) {
	s.Addf("%d tells client %d %s", s.frame.Entities[event.Entity].ID, to, Text(event.Message))
}

func (s *script) Notice(to wire.ClientID, message []byte) {
	s.Addf("the game tells client %d %s", to, Text(message))
}
