package chaos

import (
	"encoding/binary"
	"maps"
	"math"
	"slices"

	"github.com/throng/throng"
	"github.com/throng/throng/client"
	"github.com/throng/throng/internal/gateway/ranking"
	"github.com/throng/throng/internal/pose"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/internal/worker"
	"github.com/throng/throng/relevance"
)

// Veil hides a trader from every client.
type Veil struct{ Drawn bool }

// Murmur is the event of a veiled trader.
type Murmur struct{ Words string }

// veiledWords are in a trader's fields and events only while it is veiled.
const veiledWords = "a secret murmur"

func mayVeil(id throng.ID) bool { return id%2 == 0 }

func unveiled(_, entity throng.Subject[Veil]) throng.Verdict {
	if entity.Traits.Drawn {
		return throng.Hide
	}
	return throng.Allow
}

// Tale is a stream whose changes add up to its length, so that a missed or repeated change shows.
type Tale struct{ Length, Told int }

// AppendChange gives what has been added.
func (t *Tale) AppendChange(b []byte) []byte {
	if t.Told != t.Length {
		b = binary.AppendVarint(b, int64(t.Length-t.Told))
		t.Told = t.Length
	}
	return b
}

// AppendKeyframe gives the length.
func (t *Tale) AppendKeyframe(b []byte) []byte { return binary.AppendVarint(b, int64(t.Length)) }

func (p *player) hear(chunk client.Chunk) {
	if chunk.Stream != "Tale" {
		return
	}
	if chunk.Keyframe {
		p.tales[chunk.Entity.ID()] = 0
	}
	n, _ := binary.Varint(chunk.Data)
	p.tales[chunk.Entity.ID()] += int(n)
}

// checkHeld decides afresh on the workers' own entities, and expects the client to hold just those.
func (p *player) checkHeld(all map[wire.EntityID]*worker.Entity, me *worker.Entity) {
	sent := func(e *worker.Entity) throng.Vec3 {
		// A rider's place is made of two rounded poses, which matters when ranks are tied. compare has checked it.
		if held := p.client.Entity(throng.ID(e.ID())); held != nil && e.SeenMount() != 0 {
			latest, _ := held.Latest()
			return latest.Position
		}
		var steps [3]int32
		pose.Round(&steps, e.Position(), 1/e.Kind().Step)
		return pose.Vector(steps, e.Kind().Step)
	}
	var candidates []ranking.Candidate
	var x Trader
	crewed := map[wire.EntityID]bool{} // riders and mounts, which are held for each other's sake too
	for _, id := range slices.Sorted(maps.Keys(all)) {
		e := all[id]
		s := &p.game.Settings
		if e.Kind().Unseen {
			continue
		}
		c := ranking.Candidate{
			ID: uint64(id), Distance: sent(e).Distance(sent(me)), Range: s.Interest.Range, Class: e.Kind().Class,
			Own: e.Owner() == me.Owner(), Held: p.client.Entity(throng.ID(id)) != nil, BeyondFor: math.MaxInt64,
		}
		if e.Space() != me.Space() {
			c.Distance = math.Inf(1)
		}
		if e.Kind() == me.Kind() {
			e.CopyState(&x)
			c.Party = x.Standing.Party
			c.InCombat = x.Standing.InCombat
			c.Verdict = unveiled(throng.Subject[Veil]{}, throng.Subject[Veil]{Traits: x.Veil})
		}
		var lodge Lodge
		if e.Kind().Name == "Lodge" {
			e.CopyState(&lodge)
		}
		if lodge.First {
			c.Verdict = relevance.Pin
			c.OwnRange = math.Inf(1)
		}
		if e.SeenMount() != 0 {
			crewed[id] = true
			crewed[e.SeenMount()] = true
		}
		candidates = append(candidates, c)
	}
	me.CopyState(&x)
	viewer := &ranking.Viewer{Party: x.Standing.Party}
	for _, id := range x.Standing.Attackers {
		viewer.Attackers = append(viewer.Attackers, uint64(id))
	}
	ranking.NewDecider(p.game.Settings.Interest, p.game.Settings.Observer, p.game.Schema.Classes).Decide(viewer, candidates)
	for _, c := range candidates {
		mayDiffer := crewed[wire.EntityID(c.ID)] && (!c.Held || c.Holding != ranking.Hidden)
		// The gateway has a rider's place from two rounded poses, which only a client that holds the rider can tell.
		tiesWithUnheldRider := slices.ContainsFunc(candidates, func(other ranking.Candidate) bool {
			return other.ID != c.ID && !other.Held && all[wire.EntityID(other.ID)].SeenMount() != 0 && math.Abs(other.Distance-c.Distance) < 0.025
		})
		if c.Held != c.Holding.Holds() && !mayDiffer && !tiesWithUnheldRider {
			p.violate(Convergence, "%q holding entity %d is %v, at %.1f m and rank %d", p.account, c.ID, c.Held, c.Distance, c.Rank)
		}
	}
}
