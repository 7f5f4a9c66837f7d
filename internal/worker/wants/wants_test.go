package wants_test

import (
	"slices"
	"testing"

	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/internal/worker/wants"
)

var (
	entity = wants.Subject{ID: 1<<40 + 7}
	cell   = wants.Subject{Space: "cave", Cell: stream.Cell{X: -3, Z: 4}}
	// peers are the workers that must answer.
	peers = []wire.Node{2, 3}
)

func noneGone(wire.Node) bool { return false }

func TestASubjectIsReadAsItWasWritten(t *testing.T) {
	for _, want := range []wants.Subject{entity, cell} {
		r := wire.NewReader(want.Append(nil))
		got := wants.ReadSubject(&r)
		if err := r.End(); err != nil || got != want {
			t.Errorf("got %v and %v, want %v", got, err, want)
		}
	}
}

func TestAWantIsMetOnceEveryAnswerAndEchoHasCome(t *testing.T) {
	for name, c := range map[string]struct {
		// echoes are the workers that 3 names in its answer. What follows the answers is in then.
		echoes []wire.Node
		then   func(*wants.List)
		gone   wire.Node
		met    bool
	}{
		"no echo is needed":            {met: true},
		"an echo is missing":           {echoes: []wire.Node{2}},
		"the echo has come":            {echoes: []wire.Node{2}, then: func(l *wants.List) { l.Echo(2, 3, 1) }, met: true},
		"one of two echoes has come":   {echoes: []wire.Node{2, 4}, then: func(l *wants.List) { l.Echo(2, 3, 1) }},
		"the echo is for another":      {echoes: []wire.Node{2}, then: func(l *wants.List) { l.Echo(2, 4, 1) }},
		"the one that echoes has gone": {echoes: []wire.Node{4}, gone: 4, met: true},
	} {
		t.Run(name, func(t *testing.T) {
			var l wants.List
			l.Use(cell, 1)
			round, _ := l.Start()
			l.Answer(2, round, nil)
			l.Tally(peers, noneGone)
			if _, met := l.Use(cell, 2); met {
				t.Error("it is met by one answer of two")
			}
			l.Answer(3, round, c.echoes)
			if c.then != nil {
				c.then(&l)
			}
			l.Tally(peers, func(n wire.Node) bool { return n == c.gone })
			if _, met := l.Use(cell, 3); met != c.met || l.Waiting() == c.met {
				t.Errorf("met is %v and waiting is %v, want met to be %v", met, l.Waiting(), c.met)
			}
		})
	}
}

func TestAWantIsNotMetByARoundThatBeganBeforeIt(t *testing.T) {
	var l wants.List
	l.Use(cell, 1)
	first, _ := l.Start()
	l.Use(entity, 2)
	for _, peer := range peers {
		l.Answer(peer, first, nil)
	}
	l.Tally(peers, noneGone)
	_, earlyMet := l.Use(cell, 3)
	_, lateMet := l.Use(entity, 3)
	if !earlyMet || lateMet {
		t.Errorf("the early want is met: %v, and the late one: %v", earlyMet, lateMet)
	}
	if second, due := l.Start(); !due || second != first+1 {
		t.Errorf("the round after %d is %d, and is due: %v", first, second, due)
	}
	if third, due := l.Start(); due {
		t.Errorf("round %d is due with no new want", third)
	}
}

func TestAWantExpiresByItsLastUseAndIsThenNewAgain(t *testing.T) {
	var l wants.List
	l.Use(cell, 1)
	l.Use(entity, 2)
	if added, _ := l.Use(cell, 5); added {
		t.Error("a want is added twice")
	}
	dropped := l.Expire(5)
	if !slices.Equal(dropped, []wants.Subject{entity}) || !slices.Equal(l.Subjects(), []wants.Subject{cell}) {
		t.Errorf("%v are dropped, and %v are left", dropped, l.Subjects())
	}
	if added, met := l.Use(entity, 6); !added || met {
		t.Errorf("an expired want is added again: %v, and met: %v", added, met)
	}
}
