package patches_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/throng/throng"
	"github.com/throng/throng/client"
	"github.com/throng/throng/geom"
	"github.com/throng/throng/throngtest"
)

type (
	Purse1 struct {
		throng.Entity
		Coins int `net:"all"`
		Peers []throng.ID
		Stop  bool
	}
	Purse2 struct {
		throng.Entity
		Cents int `net:"all"`
		Peers []throng.ID
		Stop  bool
	}
	Halt struct{}
	Swap struct{ A, B throng.ID }
)

func purses1() *throng.Game {
	type Pay struct{ Coins int }
	g := build[Purse1]()
	throng.OnCall(g, func(p *Purse1, _ *throng.Tick, m Pay) { p.Coins += m.Coins })
	throng.OnCall(g, func(p *Purse1, _ *throng.Tick, _ Halt) { p.Stop = true })
	throng.OnFailed(g, func(p *Purse1, _ *throng.Tick, m Pay, _ throng.CallFailure) { p.Coins += m.Coins })
	throng.OnFailed(g, func(*Purse1, *throng.Tick, Swap, throng.CallFailure) {})
	throng.OnTransaction(g, func(t *throng.Transaction, m Swap) error {
		a, _ := throng.Member[Purse1](t, m.A)
		b, _ := throng.Member[Purse1](t, m.B)
		a.Coins--
		b.Coins++
		return nil
	})
	throng.OnTick(g, func(p *Purse1, t *throng.Tick) {
		if p.Stop || len(p.Peers) == 0 {
			return
		}
		switch to := p.Peers[p.Rand().IntN(len(p.Peers))]; p.Rand().IntN(25) {
		case 0, 1:
			p.Coins--
			_ = t.Call(to, Pay{1})
		case 2:
			p.Coins--
			p.After(time.Second, Pay{1})
		case 3:
			if to != p.ID() {
				_ = t.Transact(Swap{p.ID(), to}, p.ID(), to)
			}
		case 4:
			p.Teleport(p.Rand().InDisc(2000))
		}
	})
	return g
}

func purses2() *throng.Game {
	type Pay struct{ Cents int }
	g := build[Purse2]()
	throng.Migrate(g, func(old struct{ Coins int }, p *Purse2) { p.Cents = old.Coins * 100 })
	throng.MigrateMessage(g, func(old struct{ Coins int }, m *Pay) { m.Cents = old.Coins * 100 })
	throng.OnCall(g, func(p *Purse2, _ *throng.Tick, m Pay) { p.Cents += m.Cents })
	throng.OnCall(g, func(p *Purse2, _ *throng.Tick, _ Halt) { p.Stop = true })
	throng.OnFailed(g, func(p *Purse2, _ *throng.Tick, m Pay, _ throng.CallFailure) { p.Cents += m.Cents })
	throng.OnFailed(g, func(*Purse2, *throng.Tick, Swap, throng.CallFailure) {})
	throng.OnTransaction(g, func(t *throng.Transaction, m Swap) error {
		a, _ := throng.Member[Purse2](t, m.A)
		b, _ := throng.Member[Purse2](t, m.B)
		a.Cents -= 100
		b.Cents += 100
		return nil
	})
	throng.OnTick(g, func(p *Purse2, t *throng.Tick) {
		if p.Stop || len(p.Peers) == 0 {
			return
		}
		switch to := p.Peers[p.Rand().IntN(len(p.Peers))]; p.Rand().IntN(25) {
		case 0, 1:
			p.Cents -= 100
			_ = t.Call(to, Pay{100})
		case 2:
			p.Cents -= 100
			p.After(time.Second, Pay{100})
		case 3:
			if to != p.ID() {
				_ = t.Transact(Swap{p.ID(), to}, p.ID(), to)
			}
		case 4:
			p.Teleport(p.Rand().InDisc(2000))
		}
	})
	return g
}

func TestMoneyIsKeptThroughABrokenRollWithMigrations(t *testing.T) {
	for seed := range uint64(24) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			r := rand.New(rand.NewPCG(seed, 1))
			w := throngtest.NewWith(patient{t}, purses1(), throngtest.Options{Seed: seed, Workers: 3, OnMistake: func(error) {}})
			var ids []throng.ID
			w.Do(func(w *throng.World) {
				for range 10 {
					ids = append(ids, throng.Spawn(w, origin, Purse1{Coins: 100, Peers: append([]throng.ID(nil), ids...)}))
				}
			})
			w.Run(2 * time.Second)
			must(t, w.ReplaceWorker(purses2()))
			w.Step(r.IntN(60))
			crash := func() { w.Until("a worker has crashed", func() bool { return tryCrash(w, ids[r.IntN(len(ids))]) }) }
			switch seed % 4 {
			case 0:
				crash()
				w.Run(4 * time.Second)
			case 1:
				w.FailStore(true)
				w.Step(r.IntN(60))
				crash()
				w.Step(r.IntN(90))
				w.FailStore(false)
				w.Run(4 * time.Second)
			case 2:
				w.Crash(purses1(), time.Second)
				w.Run(3 * time.Second)
			}
			must(t, w.Deploy(purses2()))
			w.Run(2 * time.Second)
			w.Do(func(w *throng.World) {
				for _, id := range ids {
					_ = w.Call(id, Halt{})
				}
			})
			w.Run(12 * time.Second)
			total := func() (sum int) {
				for _, id := range ids {
					sum += get[Purse2](t, w, id).Cents
				}
				return sum
			}
			same(t, fmt.Sprint("total, with ", w.Stats().Faults), total(), "100000")
			restart(w, purses2())
			same(t, "total after a restart", total(), "100000")
		})
	}
}

// patient lets tryCrash miss an entity that is between two workers.
type patient struct{ *testing.T }

func (p patient) Fatalf(format string, args ...any) {
	if strings.HasPrefix(format, "no worker has") {
		panic(p)
	}
	p.T.Fatalf(format, args...)
}

func tryCrash(w *throngtest.World, id throng.ID) (crashed bool) {
	defer func() {
		if cause := recover(); cause != nil {
			_ = cause.(patient)
		}
	}()
	w.CrashWorkerOf(id)
	return true
}

func TestAValueThatDoesNotFitSurvivesARollback(t *testing.T) {
	w, _ := start(t, build[holder[int64]](), 1)
	big := spawn(w, holder[int64]{})
	small := spawn(w, holder[int64]{V: 3})
	w.Run(2 * time.Second)
	// The value is not in the store yet, so nothing refuses the build.
	w.FailStore(true)
	throngtest.With(w, big, func(h *holder[int64], _ *throng.Tick) { h.V = 1 << 40 })
	w.FailStore(false)
	must(t, w.Deploy(build[holder[int32]]()))
	w.Run(2 * time.Second)
	must(t, w.Deploy(build[holder[int64]]()))
	w.Run(2 * time.Second)
	same(t, "values", []int64{get[holder[int64]](t, w, big).V, get[holder[int64]](t, w, small).V}, "[1099511627776 3]")
	refused(t, w.Deploy(build[holder[int32]]()), "Hero.V has a value that does not fit")
}

func TestCommandsRunOnceAndInOrderThroughRolls(t *testing.T) {
	type Add struct{ N int }
	type Extra struct{ N int }
	type Hello struct{ N int }
	type Told struct{ N int }
	mk := func(patched bool) *throng.Game {
		g := plain()
		if patched {
			throng.OnCommand(g, func(h *Hero, _ *throng.Tick, m Extra) error { h.Log = append(h.Log, fmt.Sprint(m.N)); return nil })
			throng.OnSessionCommand(g, func(_ *throng.World, _ throng.Session, m Hello) (int, error) { return m.N, nil })
			throng.RegisterEvent[Poke](g)
		}
		throng.RegisterEvent[Told](g)
		throng.OnCommand(g, func(h *Hero, _ *throng.Tick, m Add) error {
			h.Log = append(h.Log, fmt.Sprint(m.N))
			return h.Emit(Told(m))
		})
		return g
	}
	for _, gatewayFirst := range []bool{false, true} {
		t.Run(fmt.Sprint("gatewayFirst=", gatewayFirst), func(t *testing.T) {
			w, _ := start(t, mk(false), 3)
			ada := w.LogIn("ada", throngtest.Link{Delay: 30 * time.Millisecond})
			w.Run(time.Second)
			id := ada.Avatar().ID()
			n := 0
			var ran, failed []string
			burst := func() {
				for range 6 {
					n++
					i := n
					var m any = Add{i}
					if i%2 == 0 {
						m = Extra{i}
					}
					_ = ada.Command(id, m, func(_ client.Payload, err error) {
						if err == nil {
							ran = append(ran, fmt.Sprint(i))
						} else {
							failed = append(failed, fmt.Sprint(i, err))
						}
					})
				}
			}
			if gatewayFirst {
				burst()
				must(t, w.ReplaceGateway(mk(true)))
			}
			for range 3 {
				burst()
				must(t, w.ReplaceWorker(mk(true)))
				w.Run(time.Second)
				_ = ada.SessionCommand(Hello{1}, func(_ client.Payload, err error) {
					if err != nil {
						t.Error("a session command:", err)
					}
				})
				w.Run(time.Second)
			}
			burst()
			must(t, w.ReplaceGateway(mk(true)))
			burst()
			must(t, w.ReplaceGateway(mk(false)))
			burst()
			must(t, w.Deploy(mk(false)))
			w.Run(3 * time.Second)
			same(t, "ran", get[Hero](t, w, id).Log, fmt.Sprint(ran))
		})
	}
}

// A client that was built for the first build sends its own structs.
func TestAnOlderClientsMessagesAndStructs(t *testing.T) {
	type V2 struct {
		throng.Entity
		Score int64 `net:"all" throng:"was=N"`
		Gems  int   `net:"all"`
		Log   []string
	}
	v2 := build[V2]()
	{
		type Buy struct {
			Note   string
			Amount int64 `throng:"was=Count"`
		}
		throng.OnCommand(v2, func(h *V2, _ *throng.Tick, m Buy) error { h.Score += m.Amount; return nil })
	}
	type Buy struct{ Count int32 }
	v1 := plain()
	throng.OnCommand(v1, func(h *Hero, _ *throng.Tick, m Buy) error { h.N += int(m.Count); return nil })
	w, _ := start(t, v1, 2)
	ada := w.LogIn("ada", throngtest.Link{})
	for i, step := range []func() error{
		func() error { return w.ReplaceWorker(v2) }, func() error { return w.ReplaceWorker(v2) }, func() error { return w.ReplaceGateway(v2) },
		func() error { return w.ReplaceWorker(v1) }, func() error { return w.Deploy(v1) },
	} {
		must(t, step())
		w.Run(time.Second)
		must(t, ada.Command(ada.Avatar().ID(), Buy{1}, nil))
		w.Run(time.Second)
		var seen struct{ N int }
		must(t, ada.Avatar().Decode(&seen))
		same(t, fmt.Sprint("step ", i), seen.N, fmt.Sprint(i+1))
	}
}

func TestACommandWhoseFieldChangedItsMeaningIsNotMisread(t *testing.T) {
	v1 := plain()
	v2 := plain()
	{
		type Bid struct {
			Amount int `throng:"version=2"` // in cents
		}
		throng.OnCommand(v2, func(h *Hero, _ *throng.Tick, m Bid) error { h.N += m.Amount; return nil })
	}
	type Bid struct{ Amount int }
	throng.OnCommand(v1, func(h *Hero, _ *throng.Tick, m Bid) error { h.N += m.Amount * 100; return nil })
	w, _ := start(t, v1, 1)
	ada := w.LogIn("ada", throngtest.Link{})
	for _, step := range []func(*throng.Game) error{w.ReplaceWorker, w.ReplaceGateway} {
		must(t, step(v2))
		w.Run(time.Second)
		var result error
		err := ada.Command(ada.Avatar().ID(), Bid{1}, func(_ client.Payload, err error) { result = err })
		w.Run(time.Second)
		refused(t, cmp.Or(err, result), "Bid.Amount")
		same(t, "what has been paid", get[Hero](t, w, ada.Avatar().ID()).N, "0")
	}
}

func TestAnOlderClientDoesNotMisreadAFieldThatChangedItsMeaning(t *testing.T) {
	type V2 struct {
		throng.Entity
		N   int `net:"all" throng:"version=2"`
		Log []string
	}
	v2 := build[V2]()
	throng.Migrate(v2, func(old struct{ N int }, h *V2) { h.N = old.N * 100 })
	w, _ := start(t, plain(), 1)
	ada := w.LogIn("ada", throngtest.Link{})
	w.Run(time.Second)
	throngtest.With(w, ada.Avatar().ID(), func(h *Hero, _ *throng.Tick) { h.N = 3 })
	must(t, w.ReplaceWorker(v2))
	w.Run(time.Second)
	same(t, "through the old gateway", ada.Avatar().Field("N"), "3")
}

func TestAFieldThatIsMadePrivateOrPublicInARoll(t *testing.T) {
	type V2 struct {
		throng.Entity
		N   int      `net:"owner"`
		Log []string `net:"all"`
	}
	w, _ := start(t, plain(), 1)
	bob := w.LogIn("bob", throngtest.Link{})
	id := spawn(w, Hero{N: 1, Log: []string{"a"}})
	must(t, w.Deploy(build[V2]()))
	throngtest.With(w, id, func(h *V2, _ *throng.Tick) { h.N = 2 })
	w.Run(time.Second)
	same(t, "seen", []any{bob.Entity(id).Field("N") == 2, bob.Entity(id).Field("Log")}, "[false [a]]")
	must(t, w.Deploy(plain()))
	w.Run(time.Second)
	same(t, "back", bob.Entity(id).Field("N"), "2")
}

func TestACarriedFieldSurvivesAFailedTransactionAndChurn(t *testing.T) {
	type Old struct{ ID int }
	type New struct{ ID, X int }
	old := build[holder[[]Old]]()
	throng.OnTransaction(old, func(t *throng.Transaction, m Swap) error {
		h, _ := throng.Member[holder[[]Old]](t, m.A)
		h.V = nil
		return fmt.Errorf("no")
	})
	throng.OnCall(old, func(h *holder[[]Old], _ *throng.Tick, _ Poke) { h.V = nil; panic("oops") })
	w := throngtest.NewWith(t, build[holder[[]New]](), throngtest.Options{Churn: true, OnMistake: func(error) {}})
	id := spawn(w, holder[[]New]{V: []New{{1, 9}}})
	restart(w, old)
	w.Do(func(w *throng.World) { _ = w.Transact(Swap{A: id}, id); _ = w.Call(id, Poke{}) })
	w.Run(time.Second)
	restart(w, build[holder[[]New]]())
	same(t, "items", get[holder[[]New]](t, w, id).V, "[{1 9}]")
}

func TestADroppedKindFreesItsKeyAndAccount(t *testing.T) {
	bothWays(t, func(t *testing.T, ship shipper) {
		mk := func() *throng.Game {
			g := withPets(throng.Kind{Create: throng.Placeless})
			throng.OnAsk(g, func(p *Pet, _ *throng.Tick, _ Mount) (int, error) { p.N++; return p.N, nil })
			return g
		}
		w, _ := start(t, mk(), 2)
		var n int
		must(t, w.Ask(throng.Key[Pet]("k"), "a", Mount{}, &n))
		petFor(w, w.LogIn("ada", throngtest.Link{}))
		dropping := plain()
		throng.Drop(dropping, "Pet")
		ship(w, dropping)
		w.LogIn("ada", throngtest.Link{})
		w.Run(2 * time.Second)
		ship(w, mk())
		w.LogIn("ada", throngtest.Link{})
		w.Run(2 * time.Second)
		same(t, "entities", w.Stats().Entities, "1")
		must(t, w.Ask(throng.Key[Pet]("k"), "b", Mount{}, &n))
		same(t, "a fresh one", n, "1")
	})
}

func TestAStepSpawnsIntoAnOnDemandSpace(t *testing.T) {
	bothWays(t, func(t *testing.T, ship shipper) {
		old := plain()
		patch := pets()
		old.OnStart(func(w *throng.World) { w.OpenSpaceOnDemand("") })
		var id throng.ID
		patch.OnUpgrade("pet", func(w *throng.World) { id = throng.Spawn(w, origin, Pet{N: 7}) })
		w, _ := start(t, old, 2)
		ship(w, patch)
		w.Run(45 * time.Second)
		restart(w, patch)
		w.LogIn("ada", throngtest.Link{})
		w.Run(3 * time.Second)
		same(t, "pet", get[Pet](t, w, id).N, "7")
	})
}

func TestAStepThatClosesASpaceEndsItsEntities(t *testing.T) {
	bothWays(t, func(t *testing.T, ship shipper) {
		patch := pets()
		patch.OnUpgrade("close", func(w *throng.World) { _ = w.CloseSpace("cave") })
		w, _ := start(t, pets(), 2)
		w.Do(func(w *throng.World) { w.OpenSpace("cave"); throng.Spawn(w.In("cave"), origin, Pet{}) })
		w.Run(time.Second)
		ship(w, patch)
		same(t, "entities", w.Stats().Entities, "0")
	})
}

func TestAnOnlinePlayersPetOutlivesTheNewWorkersCrash(t *testing.T) {
	w, _ := start(t, plain(), 3)
	ada := w.LogIn("ada", throngtest.Link{})
	type Adopt struct{}
	patch := pets()
	var id throng.ID
	throng.OnCommand(patch, func(h *Hero, t *throng.Tick, _ Adopt) error {
		id = throng.SpawnFor(t, h.Owner(), origin, Pet{N: 7})
		return nil
	})
	must(t, w.ReplaceWorker(patch))
	must(t, w.ReplaceGateway(patch))
	w.Run(time.Second)
	must(t, ada.Command(ada.Avatar().ID(), Adopt{}, nil))
	w.Run(3 * time.Second)
	w.CrashWorkerOf(id)
	w.Run(5 * time.Second)
	must(t, w.Deploy(patch))
	w.Run(5 * time.Second)
	same(t, "back before a new login", live[Pet](w, id), "true")
	w.LogIn("ada", throngtest.Link{})
	w.Run(3 * time.Second)
	same(t, "pet", []int{get[Pet](t, w, id).N, w.Stats().Entities}, "[7 2]")
}

func TestARideLastsThroughAMigratingRoll(t *testing.T) {
	type V2 struct {
		throng.Entity
		Cents int
		Log   []string
	}
	patch := build[V2]()
	throng.Register[Pet](patch, throng.Kind{})
	throng.Migrate(patch, func(old struct{ N int }, h *V2) { h.Cents = old.N * 100 })
	w, _ := start(t, riding(pets(), true), 2)
	hero := spawn(w, Hero{N: 2})
	pet := spawn(w, Pet{})
	w.Do(func(w *throng.World) { _ = w.Transact(Mount{hero, pet}, hero, pet) })
	w.Run(time.Second)
	must(t, w.Deploy(patch))
	w.Run(time.Second)
	v, _ := throngtest.Find[V2](w, hero)
	same(t, "ride", []any{v.Mount() == pet, v.State().Cents}, "[true 200]")
}

func TestARideOnANewKindReturnsOrEndsWhereItWas(t *testing.T) {
	bothWays(t, func(t *testing.T, ship shipper) {
		w, _ := start(t, riding(pets(), true), 2)
		hero := spawn(w, Hero{N: 2})
		pet := spawn(w, Pet{})
		w.Do(func(w *throng.World) { _ = w.Transact(Mount{hero, pet}, hero, pet) })
		w.Run(time.Second)
		throngtest.With(w, pet, func(p *Pet, _ *throng.Tick) { p.Teleport(throng.Vec3{X: 500}) })
		w.Run(time.Second)
		ship(w, plain())
		w.Run(5 * time.Second)
		v, _ := throngtest.Find[Hero](w, hero)
		same(t, "place", []any{v.Position().X, v.Mount()}, "[500 0]")
	})
}

func TestANewInputAndActionRunInAHalfFinishedRoll(t *testing.T) {
	type Walk struct{ X int }
	type Jump struct{ N int }
	mk := func(patched bool) *throng.Game {
		g := plain()
		if patched {
			throng.OnAction(g, func(h *Hero, _ *throng.Tick, m Jump) { h.N += m.N })
		}
		throng.OnInput(g, func(*Hero, *throng.Tick, Walk) {})
		return g
	}
	w, _ := start(t, mk(false), 4)
	ada := w.LogIn("ada", throngtest.Link{Delay: 30 * time.Millisecond})
	must(t, w.ReplaceWorker(mk(true)))
	must(t, w.ReplaceGateway(mk(true)))
	w.Run(time.Second)
	must(t, ada.SetInput(Walk{1}))
	id := ada.Avatar().ID()
	for i := range 6 {
		throngtest.With(w, id, func(h *Hero, _ *throng.Tick) { h.Teleport(throng.Vec3{X: float64(i) * 900}) })
		w.Run(12 * time.Second)
		must(t, ada.Act(Jump{1}, geom.Probe{}))
		w.Run(time.Second)
	}
	same(t, fmt.Sprint("jumps, with ", w.Stats().Faults), get[Hero](t, w, id).N, "6")
}

func TestBytesThatBecomeAStringReachClients(t *testing.T) {
	type V1 struct {
		throng.Entity
		V []byte `net:"all"`
	}
	type V2 struct {
		throng.Entity
		V string `net:"all"`
	}
	w, _ := start(t, build[V1](), 1)
	ada := w.Join("ada", throngtest.Link{})
	id := spawn(w, V1{V: []byte{0xff, 1}})
	must(t, w.Deploy(build[V2]()))
	w.Run(time.Second)
	same(t, "value", []any{[]byte(get[V2](t, w, id).V), ada.Err, ada.Len()}, "[[255 1] <nil> 1]")
}
