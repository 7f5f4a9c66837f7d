package acceptance_test

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/throng/throng"
	"github.com/throng/throng/client"
	"github.com/throng/throng/throngtest"
)

func TestCommandsRunOnceInOrderOnABadLink(t *testing.T) {
	w := throngtest.New(t, playerGame())
	c, avatar := play(w, "Ada", awful)
	var want []string
	done := 0
	for i := range 300 {
		must(t, c.Command(avatar, Add{i}, func(_ client.Payload, err error) {
			must(t, err)
			same(t, "order of results", i, done)
			done++
			if decoded(t, c.Avatar()).Count < i*(i+1)/2 {
				t.Errorf("result %d came before the change that it made", i)
			}
		}))
		want = append(want, fmt.Sprint("add ", i))
		w.Step(1)
	}
	w.Until("all are done", func() bool { return done == 300 })
	same(t, "diary", view(t, w, avatar).State().Diary, want)
}

func ask(t *testing.T, w *throngtest.World, c *throngtest.Client, target throng.ID, command any) (answer string) {
	must(t, c.Command(target, command, func(reply client.Payload, err error) { answer = fmt.Sprint(reply.Value(), " ", err) }))
	w.Until("it is answered", func() bool { return answer != "" })
	return answer
}

func TestCommandsAreAnsweredOrRefused(t *testing.T) {
	w := throngtest.New(t, playerGame())
	ada, avatar := play(w, "Ada", slow)
	_, bobs := play(w, "Bob", slow)
	var pet throng.ID
	w.Do(func(w *throng.World) { pet = throng.SpawnFor(w, ada.ID(), at(1), Thing{}) })
	same(t, "a reply", ask(t, w, ada, pet, Ask{9}), "3 <nil>")
	same(t, "the game's refusal", ask(t, w, ada, avatar, Ask{-1}), "<nil> refused: no negatives")
	same(t, "the refusal of one with no reply", ask(t, w, ada, avatar, Add{-1}), "<nil> refused: no debts")
	same(t, "NaN", ask(t, w, ada, avatar, Ask{math.NaN()}), "<nil> refused: a number is NaN or infinite")
	same(t, "another's entity", ask(t, w, ada, bobs, Add{1}), "<nil> refused: the entity is not yours")

	change(w, pet, (*Thing).Despawn)
	heir := spawn(w, at(1), Thing{})
	same(t, "an entity that has gone", ask(t, w, ada, pet, Add{1}), "<nil> refused: the entity is gone")
	for _, id := range []throng.ID{avatar, bobs, heir} {
		same(t, "touched", view(t, w, id).State().Count, 0)
	}

	var last error
	must(t, ada.Command(avatar, Add{1}, func(_ client.Payload, err error) { last = err }))
	must(t, ada.Close())
	same(t, "a command cut off by the end", errors.Is(last, client.ErrUnknown), true)
}

func TestCommandsAreRateLimited(t *testing.T) {
	game := playerGame()
	game.Settings().CommandsPerSecond = 10
	w := throngtest.New(t, game)
	c, avatar := play(w, "Ada", perfect)
	refused := 0
	for range 25 {
		must(t, c.Command(avatar, Add{1}, func(_ client.Payload, err error) {
			if _, is := errors.AsType[*client.RefusedError](err); is {
				refused++
			}
		}))
	}
	w.Run(time.Second)
	same(t, "run and refused", []int{view(t, w, avatar).State().Count, refused}, []int{10, 15})
	same(t, "a second later", ask(t, w, c, avatar, Add{1}), "<nil> <nil>")
}

func TestAnAvatarFollowsItsInput(t *testing.T) {
	for _, link := range []throngtest.Link{perfect, awful} {
		w := throngtest.New(t, playerGame())
		c, avatar := play(w, "Ada", link)
		must(t, c.SetInput(Steer{X: 6}))
		w.Run(5 * time.Second)
		must(t, c.SetInput(Steer{}))
		w.Run(2 * time.Second)
		near(t, "metres, with every input run once", view(t, w, avatar).Position().X, 30, 1e-6)
		near(t, "drawn", c.Avatar().Pose().Position.X, 30, 0.01)
	}
}

func TestAFastOrHoardingClientCoversNoMoreGround(t *testing.T) {
	for name, clock := range map[string]func(tick int) time.Duration{
		"five times as fast": func(tick int) time.Duration { return time.Duration(tick) * 5 * time.Second / 60 },
		"after a long hoard": func(tick int) time.Duration { return time.Duration(max(0, tick-120)*20) * time.Second / 60 },
		"in bursts":          func(tick int) time.Duration { return time.Duration(tick/4*8) * time.Second / 60 },
	} {
		w := throngtest.New(t, playerGame())
		c, avatar := play(w, "Ada", perfect)
		must(t, c.SetInput(Steer{X: 6}))
		c.Frozen = true
		start := w.Now()
		joined := w.Tick()
		for tick := range 300 {
			must(t, c.Update(start.Add(clock(tick))))
			w.Step(1)
			// It may make up for the few ticks since it joined.
			x := view(t, w, avatar).Position().X
			most := float64(w.Tick()-joined+3) / 10
			if x > most {
				t.Fatalf("%s: at %v m, with time for %v", name, x, most)
			}
		}
		// The two seconds that it let pass are not made up for.
		near(t, name+": metres", view(t, w, avatar).Position().X, cmp.Or(map[string]float64{"after a long hoard": 18}[name], 30), 0.5)
	}
}

func TestAnInputWithNaNIsRefusedAndSpreadsNowhere(t *testing.T) {
	w := throngtest.New(t, playerGame())
	c, avatar := play(w, "Ada", perfect)
	for _, bad := range []float64{math.NaN(), math.Inf(1)} {
		must(t, c.SetInput(Steer{X: 1, Z: float32(bad)}))
		w.Step(5)
	}
	must(t, c.SetInput(nil))
	w.Step(5)
	same(t, "position", view(t, w, avatar).Position(), at(0))
	same(t, "refused", w.Stats().Faults["input refused"], 10)
	same(t, "the client", c.Err, nil)
}

func TestLeavingKickingAndTimingOut(t *testing.T) {
	game := playerGame()
	game.Settings().ResumeWindow = 0
	var left []string
	game.OnLeave(func(_ *throng.World, s throng.Session) { left = append(left, s.Name) })
	w := throngtest.New(t, game)
	stays, _ := play(w, "stays", slow)
	leaves, _ := play(w, "leaves", slow)
	kicked, _ := play(w, "kicked", slow)
	silent, _ := play(w, "silent", slow)
	must(t, leaves.Close())
	w.Run(time.Second)
	w.Do(func(w *throng.World) { must(t, w.Kick(kicked.ID(), "rude")) })
	silent.SetLink(throngtest.Link{Loss: 1})
	w.Run(11 * time.Second)
	same(t, "leave hooks", left, []string{"leaves", "kicked", "silent"})
	same(t, "errors", []error{stays.Err, kicked.Err, silent.Err}, []error{nil, &client.DroppedError{Reason: "rude"}, client.ErrTimedOut})
	same(t, "entities, and those held", []int{w.Stats().Entities, stays.Len()}, []int{1, 1})
	w.Do(func(w *throng.World) {
		same(t, "sending to one who left", w.Send(kicked.ID(), Shout{}), throng.ErrNoClient)
	})
}

func TestARespawnedAvatarTakesOverTheInput(t *testing.T) {
	w := throngtest.New(t, playerGame())
	c, first := play(w, "Ada", slow)
	var second throng.ID
	throngtest.With(w, first, func(x *Thing, tick *throng.Tick) {
		second = throng.SpawnFor(tick, x.Owner(), at(500), Thing{})
		x.Despawn()
	})
	neighbour := spawn(w, at(510), Thing{})
	must(t, c.SetInput(Steer{Z: 6}))
	w.Run(time.Second)
	same(t, "avatar", c.Avatar().ID(), second)
	same(t, "it looks from there", c.Entity(neighbour) != nil, true)
	near(t, "it moves", view(t, w, second).Position().Z, 5.5, 0.5)
}

func TestAMalformedPacketCostsOnlyItsSender(t *testing.T) {
	w := throngtest.New(t, playerGame())
	good, avatar := play(w, "good", perfect)
	must(t, good.SetInput(Steer{X: 1}))
	start := w.Tick()
	random := rand.New(rand.NewPCG(1, 2))
	dropped := 0
	for range 300 {
		bad, _ := play(w, "bad", perfect)
		packet := make([]byte, 4+random.IntN(30))
		for i := range packet {
			packet[i] = byte(random.IntN(1 << random.IntN(9)))
		}
		packet[0] &^= 8 // It is no goodbye.
		packet[1] = 20  // Its sequence number is new.
		packet[2] = 0
		bad.SendRaw(packet)
		bad.Frozen = true
		w.Step(2)
		if w.Stats().Clients == 1 {
			dropped++
		}
		must(t, bad.Close())
	}
	same(t, "counted", w.Stats().Faults["client broke the protocol"], dropped)
	if dropped < 200 || good.Err != nil {
		t.Errorf("%d were dropped, and the good client has the error %v", dropped, good.Err)
	}
	near(t, "the good client's progress", view(t, w, avatar).Position().X, float64(w.Tick()-start)/60, 0.05)
}

func TestAFrozenClientHarmsNobodyAndReturnsToThePresent(t *testing.T) {
	w := throngtest.New(t, playerGame())
	frozen, avatar := play(w, "frozen", slow)
	other, _ := play(w, "other", slow)
	var ids []throng.ID
	for i := range 50 {
		ids = append(ids, spawn(w, at(float64(i)/5), Thing{Pace: throng.Vec3{Z: 2}, logic: func(x *Thing, _ *throng.Tick) { x.Count = x.Runs / 10 }}))
	}
	w.Run(time.Second)
	frozen.Frozen = true
	before := other.Stats().Updates
	w.Run(5 * time.Second)
	same(t, "the other's updates", other.Stats().Updates-before, 50*300)
	if queued := w.Stats().Queued; queued > 32_000 {
		t.Errorf("%d bytes are queued", queued)
	}
	frozen.Frozen = false
	must(t, frozen.SetInput(Steer{X: 6}))
	w.Run(time.Second)
	for _, id := range ids {
		near(t, "metres from the other's picture", frozen.Entity(id).Pose().Position.Distance(other.Entity(id).Pose().Position), 0, 0.1)
		same(t, "count", frozen.Entity(id).Field("Count"), other.Entity(id).Field("Count"))
	}
	near(t, "metres run since", view(t, w, avatar).Position().X, 6, 0.7)
}

func TestAKickedClientGetsItsLastEventAndCloseEndsCallbacks(t *testing.T) {
	w := throngtest.New(t, playerGame())
	kicked, _ := play(w, "", slow)
	log := record(t, kicked)
	w.Do(func(w *throng.World) {
		must(t, errors.Join(w.Send(kicked.ID(), Shout{N: 1}), w.Kick(kicked.ID(), "bye")))
	})
	w.Run(time.Second)
	same(t, "log and error", []any{*log, kicked.Err}, "[[shout 1] dropped by the server: bye]")

	c, _ := play(w, "", slow)
	spawn(w, at(1), Thing{Pace: at(1)})
	spawn(w, at(1), Thing{Pace: at(1)})
	w.Run(time.Second)
	calls := 0
	c.OnMove = func(*client.Entity) {
		calls++
		must(t, c.Close())
	}
	w.Step(5)
	same(t, "callbacks", calls, 1)
}

func TestASessionPicksSwitchesAndGivesAway(t *testing.T) {
	for _, options := range everyLayout {
		game := guestGame()
		w := throngtest.NewWith(t, game, options)
		ada, err := w.Admit(throng.Login{Account: "ada"}, slow)
		must(t, err)
		bob, _ := logIn(w, "bob")
		cyd, _ := logIn(w, "cyd")
		must(t, ada.SessionCommand(Pick{"first"}, nil))
		same(t, "a second pick", ask(t, w, ada, 0, Pick{"again"}), "<nil> refused: picked already")
		same(t, "an entity's command", ask(t, w, ada, 0, Add{}), "<nil> refused: Add is for an entity, and not for the session")
		w.Until("she has it", func() bool { return ada.Avatar() != nil })
		first := ada.Avatar().ID()
		second := throng.ID(0)
		w.Do(func(w *throng.World) {
			second = throng.SpawnFor(w, ada.ID(), throng.Vec3{}, Thing{Name: "second", Purse: "gold"})
		})
		walk := func(c *throngtest.Client, id throng.ID) {
			w.Do(func(w *throng.World) { must(t, w.SetAvatar(c.ID(), id)) })
			w.Until("it is the avatar", func() bool { return c.Avatar() != nil && c.Avatar().ID() == id })
			must(t, c.SetInput(Steer{X: 1}))
			w.Run(time.Second)
			must(t, c.SetInput(nil))
			w.Run(time.Second)
		}
		walk(ada, first)
		walk(ada, second)
		walk(ada, first)
		onlooker := record(t, cyd)
		change(w, second, func(x *Thing) { must(t, x.SetOwner(bob.ID())) })
		walk(bob, second)
		near(t, "the first's metres", view(t, w, first).Position().X, 2, 0.02)
		near(t, "the second's", view(t, w, second).Position().X, 2, 0.02)
		same(t, "who has the purse", []any{ada.Entity(second).Field("Purse"), bob.Entity(second).Field("Purse"), *onlooker}, "[<nil> gold []]")
		same(t, "her command", ask(t, w, ada, second, Add{1}), "<nil> refused: the entity is not yours")
		w.Restart(game, time.Minute)
		bob, _ = logIn(w, "bob")
		same(t, "it returns with him", []any{hold(w, bob, second).Owned(), bob.Entity(first)}, "[true <nil>]")
	}
}

func TestTheGameSaysHowLongAnAvatarStays(t *testing.T) {
	for _, options := range everyLayout {
		w := throngtest.NewWith(t, guestGame(), options)
		bob, _ := logIn(w, "bob")
		ada, hers := logIn(w, "ada")
		withGuest(w, hers, func(g *Guest, _ *throng.Tick) { g.Stays = 10 * time.Second })
		must(t, ada.Close())
		left := w.Now()
		w.Until("she has gone", func() bool { return w.Now().Sub(left) > time.Second && bob.Entity(hers) == nil })
		near(t, "seconds", w.Now().Sub(left).Seconds(), 10.4, 0.4)
		ada, _ = logIn(w, "ada")
		must(t, ada.Close())
		left = w.Now()
		w.Run(time.Second)
		_, again := logIn(w, "ada")
		same(t, "a login need not wait", []any{again == hers, w.Now().Sub(left) < 3*time.Second}, "[true true]")
	}
}
