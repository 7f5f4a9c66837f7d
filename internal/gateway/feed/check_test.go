package feed

import (
	"testing"

	. "github.com/throng/throng/internal/gateway/gatewaytest"
	"github.com/throng/throng/internal/gateway/replica"
	"github.com/throng/throng/internal/stream"
)

func TestCheckFindsEachBrokenInvariant(t *testing.T) {
	// Slot 0 has the avatar, slot 1 has another entity, and slot 2 is empty.
	sound := func(t *testing.T) *Feed {
		s := newScript(t)
		s.hold(2, 10)
		s.hold(3, 10)
		s.apply(stream.AppendDrop(nil, 3))
		s.step("leave 3")
		return s.feed
	}
	CheckFinds(t, sound, (*Feed).Check, map[string]func(*Feed){
		"differ in length":       func(f *Feed) { f.refs = f.refs[:1] },
		"slot 2 is empty":        func(f *Feed) { f.pending.Add(2) },
		"has left the replica":   func(f *Feed) { f.slots[1].entity = 3 },
		"is not held there":      func(f *Feed) { f.refs[1] = f.refs[0] },
		"exactly one rate set":   func(f *Feed) { f.everyTick.Add(1) },
		"is not filed under":     func(f *Feed) { f.file(f.refs[1], 9, true) },
		"both in use and free":   func(f *Feed) { f.free.Add(1) },
		"has not left":           func(f *Feed) { f.slots[1].flags |= leaving },
		"baseline that is newer": func(f *Feed) { f.older[1]++ },
		"the count is 3":         func(f *Feed) { f.count++ },
		"and 0 are listed":       func(f *Feed) { f.ownSlots = nil },
		"nor a leave to come":    func(f *Feed) { f.backlog.add(&replica.Entity{}, entry{slot: 2}) },
		"slot 1 is broken": func(f *Feed) {
			f.backlog.add(&replica.Entity{}, entry{slot: 1})
			f.backlog.entries[0].done = true
		},
		"do not add up":   func(f *Feed) { f.backlog.bytes++ },
		"own, and is not": func(f *Feed) { f.Gain(f.refs[1]) },
	})
}
