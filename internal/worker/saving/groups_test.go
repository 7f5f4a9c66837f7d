package saving_test

import (
	"testing"
	"time"

	"github.com/throng/throng/internal/store"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/internal/worker/parttest"
	"github.com/throng/throng/internal/worker/saving"
)

func TestAnEffectIsNotSavedWithoutItsCauses(t *testing.T) {
	w := newWorld(t)
	payer := entity(1, "paid")
	friend := entity(2, "passed it on")
	shop := entity(3, "has the gold")
	w.link(payer, friend)
	w.link(entity(4, "a stranger"))
	w.Tick()
	w.link(friend, shop)
	w.save(shop)
	w.Tick(`to store: partial; Segment 1.1 [e1 "paid", e2 "passed it on", e3 "has the gold"]`)

	// Once it is saved, the group binds them no longer.
	w.Reply(store.Reply{})
	w.save(shop)
	w.Tick("e3 is durable", `to store: partial; Segment 1.2 [e3 "has the gold"]`)
}

func TestATransientEntityPassesItsCausesOn(t *testing.T) {
	w := newWorld(t)
	arrow := &parttest.Entity{ID: 2, Transient: true}
	target := entity(3, "hit")
	w.link(entity(1, "shot"), arrow)
	w.link(arrow, target)
	w.save(target)
	w.Tick(`to store: partial; Segment 1.1 [e1 "shot", e3 "hit"]`)
}

func TestAChangeToAKeyHurriesAllOfTheWorldsGroup(t *testing.T) {
	w := newWorld(t)
	w.Groups.NoteStarted()
	w.Groups.LogTombstone(1, 4)
	w.Link(entity(2, ""), w.Groups.ChangeSpace(store.Space{Name: "cellar"}))
	w.Wait(3)

	w.Groups.ChangeAccount(store.Bind, "ada", 2)
	w.Groups.ChangeKey(store.Release, store.AccountKey("ada"))
	w.Tick("to store: partial; Segment 1.1 [e1 ended, e2, bind ada, release ada, space cellar, started]")
	w.Assert(w.Stored(1).Generation == 5, "the tombstone outranks the entity's last record")
}

// debt is a member that has an entry.
type debt struct{ saving.Entry }

func (d *debt) AppendRecord(gs *saving.Groups, log []byte) []byte {
	return gs.AppendEntry(log, &d.Entry, func(b []byte) []byte { return append(b, "owed"...) })
}

func (w world) saveDebt(d *debt) {
	w.Groups.SaveWithWorld(d, &d.Entry)
	w.Groups.Hurry()
}

func TestAnEntryIsWrittenAndThenItsTombstone(t *testing.T) {
	w := newWorld(t)
	d := &debt{}
	w.saveDebt(d)
	w.Tick("to store: partial; Segment 1.1 [entry1]")
	owed := w.Stored(d.ID)

	w.Reply(store.Reply{})
	d.Done = true
	w.saveDebt(d)
	w.Tick("to store: partial; Segment 1.2 [entry1 ended]")
	w.Assert(w.Stored(d.ID).Generation > owed.Generation, "the tombstone outranks the entry")
}

func TestAnEntryThatIsDoneBeforeItIsWrittenIsNeverWritten(t *testing.T) {
	w := newWorld(t)
	d := &debt{}
	w.saveDebt(d)
	d.Done = true
	w.Tick("to store: partial")
}

func TestAnEphemeralWorldSavesOnlyKeysAndSpaces(t *testing.T) {
	w := world{parttest.New(t, parttest.Options{Peers: []wire.Node{2}, Ephemeral: true, CheckpointInterval: time.Second})}
	w.Assert(w.Saver.WholeAt() > w.Clock.After(time.Minute), "whole checkpoints are rare")
	w.ship(2, w.Groups.LinkToWorld(w.link(entity(1, ""))))
	w.Groups.ChangeAccount(store.Bind, "ada", 1)
	w.Tick("to store: partial; Segment 1.1 [bind ada]")
}

func TestCheckFindsAChangeThatNoRequestWouldHave(t *testing.T) {
	w := newWorld(t)
	w.Groups.NoteStarted()
	w.Groups.DropWorld()
	w.AssertBroken(w.Groups.Check(), "the world's group is not open")
}
