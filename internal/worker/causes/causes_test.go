package causes_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/throng/throng/internal/store"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/internal/worker/causes"
)

// self is the worker whose chain is tested.
const self = 1

func expect(t *testing.T, what string, got, want any) {
	t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func segment(origin wire.Node, number uint64) *store.Segment {
	return &store.Segment{Origin: origin, Number: number, Log: []byte("records")}
}

func seal(c *causes.Chain) causes.Mark {
	c.Seal(*segment(0, 0))
	return c.Now()
}

// names gives each segment as its origin and its number.
func names(segments []*store.Segment) (all []string) {
	for _, s := range segments {
		all = append(all, fmt.Sprint(s.Origin, ".", s.Number))
	}
	return all
}

func send(c *causes.Chain, to wire.Node, m causes.Mark) []string {
	var sent []*store.Segment
	c.Send(to, m, func(s *store.Segment) { sent = append(sent, s) })
	return names(sent)
}

func TestAChainKeepsEachSegmentOnceInTheOrderOfArrival(t *testing.T) {
	c := causes.NewChain(self)
	seal(c)
	c.Seal(store.Segment{})
	c.Add(2, segment(2, 1))
	c.Add(3, segment(2, 1))
	seal(c)
	expect(t, "segments", names(c.Cut()), "[1.1 2.1 1.2]")
	expect(t, "bytes", c.Bytes(), 3*segment(0, 0).Size())
}

func TestAWorkerIsSentOnlyTheCausesThatItLacks(t *testing.T) {
	c := causes.NewChain(self)
	first := seal(c)
	c.Add(2, segment(3, 1))
	last := seal(c)
	expect(t, "bytes owed to the worker that passed one on", c.Owed(2, last), 2*segment(0, 0).Size())
	expect(t, "sent to it", send(c, 2, last), "[1.1 1.2]")
	expect(t, "bytes owed afterwards", c.Owed(2, last), 0)
	expect(t, "sent to the worker that made one", send(c, 3, last), "[1.1 1.2]")
	expect(t, "sent to another, up to an early mark", send(c, 4, first), "[1.1]")
	expect(t, "and up to the last", send(c, 4, last), "[3.1 1.2]")
	expect(t, "and up to the early one again", send(c, 4, first), "[]")
}

func TestAWriteForgetsOnlyWhatWasCut(t *testing.T) {
	c := causes.NewChain(self)
	cut := seal(c)
	c.Cut()
	later := seal(c)
	expect(t, "unsaved before the answer", c.Unsaved(cut), true)
	expect(t, "the number to announce, when none was sent", c.Written(), 0)
	expect(t, "which marks are unsaved", []bool{c.Unsaved(cut), c.Unsaved(later)}, "[false true]")

	send(c, 2, later)
	expect(t, "the next cut", names(c.Cut()), "[1.2]")
	expect(t, "the number to announce, when one was sent", c.Written(), 2)
	expect(t, "bytes", c.Bytes(), 0)
}

func TestASegmentIsForgottenWhenItsOriginHasWrittenItButNotWhenThatIsLost(t *testing.T) {
	c := causes.NewChain(self)
	c.Add(2, segment(2, 1))
	c.Add(2, segment(2, 2))
	c.Add(3, segment(3, 1))
	c.WrittenBy(2, 1)
	c.WrittenBy(4, 1)
	c.Add(2, segment(4, 1))
	c.Lose(func(n wire.Node) bool { return n == 3 })
	expect(t, "segments", names(c.Cut()), "[2.2 3.1]")
}

// member is needless if it is negative.
type member int

func (m member) Needless() bool { return m < 0 }

func newGroups() *causes.Groups[member] { return &causes.Groups[member]{Chain: causes.NewChain(self)} }

func sealGroup(gs *causes.Groups[member], g *causes.Group[member]) (recorded []member) {
	gs.SealGroup(g, func(members []member) store.Segment {
		recorded = slices.Sorted(slices.Values(members))
		return *segment(0, 0)
	})
	return recorded
}

func TestGroupsThatHaveBeenJoinedAreSealedTogether(t *testing.T) {
	gs := newGroups()
	a := gs.Add(nil, 1)
	b := gs.Add(nil, 2)
	c := gs.Add(gs.Add(nil, 3), 4)
	apart := gs.Add(nil, 5)
	gs.Join(a, b)
	gs.Join(b, c)
	expect(t, "which are the same as the first", []bool{a.Same(c), a.Same(apart)}, "[true false]")
	expect(t, "the members sealed", sealGroup(gs, a), "[1 2 3 4]")
	expect(t, "which are open", []bool{a.Open(), b.Open(), c.Open(), apart.Open()}, "[false false false true]")

	gs.Add(a, 6)
	expect(t, "the members of all that are left", sealGroup(gs, gs.JoinAll()), "[5 6]")
	expect(t, "any is open", gs.AnyOpen(), false)
}

func TestAJoinDependsOnTheLaterGroupUntilThatIsDurable(t *testing.T) {
	gs := newGroups()
	early := gs.Add(nil, 1)
	late := gs.Add(nil, 2)
	open := gs.Add(nil, 3)
	sealGroup(gs, early)
	sealGroup(gs, late)
	expect(t, "marks", []causes.Mark{gs.Mark(nil), gs.Mark(early), gs.Mark(late), gs.Mark(gs.Sealed())}, "[0 1 2 2]")
	expect(t, "marks of the joins", []causes.Mark{gs.Mark(gs.Join(early, late)), gs.Mark(gs.Join(late, early))}, "[2 2]")
	expect(t, "joins with an open group are that", []bool{gs.Join(late, open) == open, gs.Join(open, late) == open}, "[true true]")

	gs.Cut()
	gs.Written()
	expect(t, "which are nil once all is written", []bool{gs.Join(early, late) == nil, gs.Sealed() == nil}, "[true true]")
}

func TestAGroupThatStaysOpenDropsOnlyItsNeedlessMembers(t *testing.T) {
	gs := newGroups()
	g := gs.Add(nil, 1)
	for range 10_000 {
		g = gs.Add(g, -1)
	}
	g = gs.Add(g, 2)
	if g.Len() > 200 {
		t.Errorf("it has %d members", g.Len())
	}
	expect(t, "the members that matter", slices.DeleteFunc(sealGroup(gs, g), member.Needless), "[1 2]")
}
