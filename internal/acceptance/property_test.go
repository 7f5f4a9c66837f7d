package acceptance_test

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/throng/throng"
	"github.com/throng/throng/client"
	"github.com/throng/throng/throngtest"
)

// witness is a client that checks order, secrecy and bounds as things happen.
type witness struct {
	*throngtest.Client
	name   string
	heard  []byte
	shouts map[throng.ID]int // for each held entity, its last event; 0 before the first
}

func newWitness(t *rapid.T, w *throngtest.World, name string) *witness {
	c := &witness{Client: w.Connect(name, awful), name: name, shouts: map[throng.ID]int{}}
	expect := func(e *client.Entity, held bool, what string) {
		if _, is := c.shouts[e.ID()]; is != held {
			t.Fatalf("order: %s got %s of %d while held is %v", name, what, e.ID(), is)
		}
	}
	c.OnEnter = func(e *client.Entity) {
		expect(e, false, "an enter")
		c.shouts[e.ID()] = 0
	}
	c.OnMove = func(e *client.Entity) { expect(e, true, "a move") }
	c.OnChange = func(e *client.Entity, _ string) { expect(e, true, "a change") }
	c.OnLeave = func(e *client.Entity) {
		expect(e, true, "a leave")
		delete(c.shouts, e.ID())
	}
	c.OnEvent = func(event client.Event) {
		var shout Shout
		must(t, event.Decode(&shout))
		expect(event.Entity, true, "an event")
		if last := c.shouts[event.Entity.ID()]; last != 0 && shout.N != last+1 {
			t.Fatalf("order: %s got event %d after %d", name, shout.N, last)
		}
		c.shouts[event.Entity.ID()] = shout.N
	}
	start := w.Now()
	c.Tap(func(packet []byte) bool {
		c.heard = append(c.heard, packet...)
		if len(packet) > 1100 || float64(len(c.heard)) > w.Now().Sub(start).Seconds()*64_000+3300 {
			t.Fatalf("bounds: a packet of %d bytes makes %d in %v", len(packet), len(c.heard), w.Now().Sub(start))
		}
		return true
	})
	return c
}

func (c *witness) checkSecrecy(t *rapid.T) {
	heard := bytes.ReplaceAll(c.heard, []byte("purse of "+c.name), nil)
	for _, text := range []string{"secret of", "purse of Ada", "purse of Bob", "purse of Cyd", "unseen"} {
		if bytes.Contains(heard, []byte(text)) {
			t.Fatalf("secrecy: %s was sent %q", c.name, text)
		}
	}
}

func (c *witness) checkConvergence(t *rapid.T, w *throngtest.World, ids []throng.ID) {
	me, _ := throngtest.Find[Thing](w, c.Avatar().ID())
	held := 0
	for _, id := range ids {
		server, _ := throngtest.Find[Thing](w, id)
		e := c.Entity(id)
		distance := server.Position().Distance(me.Position())
		if server.Space() != me.Space() {
			distance = 1e9
		}
		if e == nil && distance < 119.9 || e != nil && distance > 136.1 {
			t.Fatalf("convergence: %s holds %d is %v, at %v m", c.name, id, e != nil, distance)
		}
		if e == nil {
			continue
		}
		held++
		var got Thing
		must(t, e.Decode(&got))
		want := server.State()
		if !e.Owned() {
			want.Purse = ""
		}
		same(t, "convergence of fields", []any{got.Name, got.Count, got.Blob, got.Purse, maps.Collect(got.Items.All()), e.Space()},
			[]any{want.Name, want.Count, want.Blob, want.Purse, maps.Collect(want.Items.All()), server.Space()})
		near(t, "convergence of the drawn position", e.Pose().Position.Distance(server.Position()), 0, 0.009)
	}
	same(t, "entities held that live", c.Len(), held)
}

// upset does one random thing to an entity, and reports whether that ended it.
func upset(t *rapid.T, x *Thing, r *throng.Rand, shouts map[throng.ID]int) (ended bool) {
	switch r.IntN(13) {
	case 0:
		x.Pace = r.InDisc(30).Add(throng.Vec3{Y: r.Between(-1, 1)})
	case 1:
		x.Pace = throng.Vec3{}
	case 2:
		must(t, x.TeleportTo([]throng.Space{"", "", "cave"}[r.IntN(3)], r.InDisc(220)))
	case 3:
		x.Move(r.InDisc(20))
	case 4:
		x.Count = r.IntN(1000)
		x.Secret = fmt.Sprint("secret of ", r.IntN(99))
	case 5:
		x.Items.Set(fmt.Sprint(r.IntN(8)), r.IntN(3))
		x.Items.Delete(fmt.Sprint(r.IntN(8)))
	case 6:
		x.Blob = bytes.Repeat([]byte{byte(r.IntN(256))}, r.IntN(2500))
	case 7:
		x.SetPriority(throng.Priority(r.IntN(4)))
	case 8:
		x.SetUpdateInterval(1 + r.IntN(1<<r.IntN(7)))
	case 9:
		if x.Asleep() || x.Owner() != 0 {
			x.Wake()
		} else {
			must(t, x.Sleep())
		}
	case 10:
		ended = x.Owner() == 0
		if ended {
			x.Despawn()
		}
		fallthrough
	default:
		shouts[x.ID()]++
		must(t, x.Emit(Shout{N: shouts[x.ID()]}))
	}
	return ended
}

func TestInvariantsHoldAtTwentyPercentLoss(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		seed := rapid.Uint64().Draw(t, "seed")
		game := playerGame()
		game.Settings().SendRate = rapid.SampledFrom([]int{0, 0, 20}).Draw(t, "send rate")
		w := throngtest.NewWith(t, game, throngtest.Options{Seed: seed})
		w.Do(func(w *throng.World) {
			w.OpenSpace("cave")
			w.OpenSpace("vault")
			throng.Spawn(w.In("vault"), at(0), Thing{Name: "unseen"})
			throng.Spawn(w, throng.Vec3{Y: 5000}, Thing{Name: "unseen"})
		})
		var witnesses []*witness
		var ids []throng.ID
		for _, name := range []string{"Ada", "Bob", "Cyd"} {
			c := newWitness(t, w, name)
			w.Until("it has an avatar", func() bool { return c.Avatar() != nil })
			witnesses = append(witnesses, c)
			ids = append(ids, c.Avatar().ID())
		}

		r := throng.Rand(seed)
		shouts := map[throng.ID]int{}
		for range rapid.IntRange(50, 600).Draw(t, "ticks") {
			if i := r.IntN(len(ids) + 4); i >= len(ids) {
				ids = append(ids, spawn(w, r.InDisc(150), Thing{Name: "thing", Pace: r.InDisc(10)}))
			} else {
				change(w, ids[i], func(x *Thing) {
					for range 1 + r.IntN(3) {
						if upset(t, x, &r, shouts) {
							ids = slices.Delete(ids, i, i+1)
							return
						}
					}
				})
			}
			if queued := w.Stats().Queued; queued > 3*100_000 {
				t.Fatalf("bounds: %d bytes are queued", queued)
			}
		}
		for _, id := range ids {
			change(w, id, func(x *Thing) { x.Pace = throng.Vec3{} })
		}
		w.Run(8 * time.Second)
		same(t, "bytes queued at the end", w.Stats().Queued, 0)
		for _, c := range witnesses {
			must(t, c.Err)
			c.checkSecrecy(t)
			c.checkConvergence(t, w, ids)
		}
	})
}
