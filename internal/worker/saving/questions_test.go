package saving_test

import (
	"testing"

	"github.com/throng/throng/internal/store"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/internal/worker/saving"
)

func (w world) claim(account string, at wire.Tick) {
	w.Saver.Claim(store.AccountKey(account), at, func(c store.Claim) { w.Note("%s is busy: %t", account, c.Busy) })
}

func (w world) lookup(id wire.EntityID, at wire.Tick) saving.Lookup {
	then := func(found store.Found) { w.Note("e%d is busy: %t", id, found.Busy) }
	return saving.Lookup{Lookup: store.Lookup{ID: id}, At: at, Then: then}
}

func (w world) spend(token string) {
	w.Saver.Spend(store.Token{Once: token}, func(allowed bool) { w.Note("%s is allowed: %t", token, allowed) })
}

func TestEachQuestionGetsItsOwnPartOfTheReply(t *testing.T) {
	w := newWorld(t)
	w.spend("t1")
	w.spend("t2")
	w.Saver.LookUp(w.lookup(1, 0))
	w.Saver.LookUp(w.lookup(2, 0))
	w.claim("ada", 0)
	w.claim("bob", 0)
	w.Tick("to store: partial; claim ada; claim bob; look up e1; look up e2; spend t1; spend t2")

	w.Reply(store.Reply{
		Claims: []store.Claim{{Busy: true}, {}},
		Found:  []store.Found{{}, {Busy: true}},
		Spent:  []bool{true, false},
	})
	w.Tick(
		"ada is busy: true",
		"bob is busy: false",
		"e1 is busy: false",
		"e2 is busy: true",
		"t1 is allowed: true",
		"t2 is allowed: false",
	)
	w.Wait(3)
}

func TestAQuestionWaitsForItsTick(t *testing.T) {
	w := newWorld(t)
	w.claim("ada", w.Clock.Tick+3)
	w.Saver.LookUp(w.lookup(1, w.Clock.Tick+5))
	w.Wait(2)
	w.Tick("to store: partial; claim ada")
	w.Reply(store.Reply{Claims: []store.Claim{{}}})
	w.Tick("ada is busy: false")
	w.Tick("to store: partial; look up e1")
}

func TestALookupThatIsNoLongerWantedIsDropped(t *testing.T) {
	w := newWorld(t)
	wanted := false
	l := w.lookup(1, 0)
	l.Wanted = func() bool { return wanted }
	w.Saver.LookUp(l)
	w.Tick()
	wanted = true
	w.Tick()

	w.Saver.LookUp(l)
	w.Tick("to store: partial; look up e1")
}

func TestClaimsAndLookupsWaitForTheRecovery(t *testing.T) {
	w := newWorld(t, 2)
	w.Lose(2)
	w.claim("ada", 0)
	w.Saver.LookUp(w.lookup(1, 0))
	w.Tick("to store: whole")

	// A token belongs to no worker, so it need not wait.
	w.Reply(store.Reply{})
	w.spend("t1")
	w.Tick("to store: partial; spend t1")
	w.Reply(store.Reply{Spent: []bool{true}})
	w.Tick("t1 is allowed: true")

	w.Recover()
	w.Tick("to store: partial; claim ada; look up e1")
}

func TestAStoppingWorkerClaimsAndLooksUpNothing(t *testing.T) {
	w := newWorld(t)
	w.Clock.Stop()
	w.claim("ada", 0)
	w.Saver.LookUp(w.lookup(1, 0))
	w.Wait(3)
	w.Assert(w.Saver.Idle(), "the questions do not hold up the stop")
}
