package town_test

import (
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"testing"
	"time"

	"github.com/throng/throng"
	"github.com/throng/throng/client"
	"github.com/throng/throng/examples/town"
	"github.com/throng/throng/server"
	"github.com/throng/throng/throngtest"
)

type visitor struct {
	*throngtest.Client
	t     *testing.T
	w     *throngtest.World
	id    throng.ID
	heard []string
}

func arrive(t *testing.T, w *throngtest.World, name string) *visitor {
	v := &visitor{Client: w.LogIn(name, throngtest.Link{Delay: 30 * time.Millisecond}), t: t, w: w}
	v.OnEvent = func(e client.Event) {
		if e.Name == "Line" || e.Name == "NoSale" {
			v.heard = append(v.heard, fmt.Sprint(e.Value()))
		}
	}
	w.Until("she is there", func() bool { return v.Avatar() != nil })
	v.id = v.Avatar().ID()
	w.Run(time.Second)
	return v
}

func (v *visitor) do(target throng.ID, command any) (refusal error) {
	v.t.Helper()
	if err := v.Command(target, command, func(_ client.Payload, err error) { refusal = err }); err != nil {
		v.t.Fatal(err)
	}
	v.w.Run(time.Second)
	return refusal
}

func (v *visitor) find(kind string) *client.Entity {
	for e := range v.Entities() {
		if e.Kind() == kind {
			return e
		}
	}
	return nil
}

func (v *visitor) goTo(kind string) throng.ID {
	e := v.find(kind)
	there, _ := throngtest.Find[throng.Entity](v.w, e.ID())
	throngtest.With(v.w, v.id, func(p *town.Player, _ *throng.Tick) { p.Teleport(there.Position().Add(throng.Vec3{X: 1})) })
	return e.ID()
}

func expect(t *testing.T, want string, got ...any) {
	t.Helper()
	if all := fmt.Sprintf("%v", got); all != want {
		t.Errorf("got %s, want %s", all, want)
	}
}

func busyTown(t *testing.T) *throngtest.World {
	return throngtest.NewWith(t, town.New(600), throngtest.Options{Workers: 4, Gateways: 2})
}

func TestNamesChatAndAPartyInItsCellar(t *testing.T) {
	w := busyTown(t)
	ada := arrive(t, w, "Ada")
	bob := arrive(t, w, "Bob")
	twin := &visitor{Client: w.Join("", throngtest.Link{}), t: t, w: w}
	expect(t, "[<nil> refused: you have a name already ada #2]", twin.do(0, town.ChooseName{Name: "ada"}), twin.do(0, town.ChooseName{Name: "x"}), twin.Avatar().Field("Name"))
	for _, v := range []*visitor{ada, bob} {
		_ = v.do(v.id, town.JoinParty{Party: 7})
	}
	ada.goTo("Hatch")
	expect(t, "[<nil> cellar of party 7 1]", ada.do(ada.id, town.UseHatch{}), ada.Avatar().Space(), ada.find("Cellar").Field("Visits"))
	throngtest.With(w, ada.id, func(p *town.Player, _ *throng.Tick) { p.Health = 42 })
	twin.OnEvent = func(e client.Event) { expect(t, "[false]", e.Name == "Line" && e.Entity.Kind() == "Party") }
	_ = ada.do(ada.id, town.Say{Text: "<b>x</b>"})
	_ = ada.do(ada.id, town.Say{Text: "psst", ToParty: true})
	expect(t, "[[map[From:Ada Text:<b>x</b>] map[From:Ada Text:psst]] 42 <nil>]", bob.heard, bob.Entity(ada.id).Field("Health"), twin.Entity(ada.id))

	before := w.Stats().Entities
	_ = ada.Close()
	w.Run(12 * time.Second)
	expect(t, "[5]", before-w.Stats().Entities) // she, the cellar and its three monsters
	ada = arrive(t, w, "Ada")
	expect(t, "[ true 2]", ada.Avatar().Space(), ada.Avatar().Pose().Position == town.HatchAt, len(bob.find("Party").Field("Members").(map[any]any)))
}

func TestAHorseIsRiddenAndLeftBehind(t *testing.T) {
	w := busyTown(t)
	ada := arrive(t, w, "Ada")
	bob := arrive(t, w, "Bob")
	horse := ada.goTo("Horse")
	for _, leave := range []func(){func() { _ = ada.do(ada.id, town.Dismount{}) }, func() { _ = ada.Close() }} {
		_ = ada.do(horse, town.Board{})
		from := bob.Entity(ada.id).Pose().Position
		_ = ada.SetInput(town.Steer{X: 1})
		w.Run(time.Second)
		_ = ada.SetInput(nil)
		w.Run(time.Second)
		expect(t, "[Horse Horse 12]", ada.Avatar().Kind(), bob.Entity(ada.id).Mount().Kind(), fmt.Sprintf("%.0f", bob.Entity(ada.id).Pose().Position.Distance(from)))
		leave()
		w.Run(time.Second)
		free, _ := throngtest.Find[town.Horse](w, horse)
		expect(t, "[0 0]", free.Owner(), free.State().Rider)
	}
}

func TestTheFerryCarriesWalkersAcrossSeams(t *testing.T) {
	w := busyTown(t)
	all := []*visitor{arrive(t, w, "Ada"), arrive(t, w, "Bob"), arrive(t, w, "Cyd")}
	for _, v := range all {
		client.Predict(v.Client.Client, town.Step)
		_ = v.do(v.goTo("Ferry"), town.Board{})
	}
	moves := 0
	for second := range 80 {
		before, _ := throngtest.Find[town.Ferry](w, all[0].find("Ferry").ID())
		from := before.Position()
		for _, v := range all {
			_ = v.SetInput(town.Steer{Z: 0.3 * float32(second%2*2-1)})
		}
		w.Run(time.Second / 2)
		if after, _ := throngtest.Find[town.Ferry](w, before.ID()); (after.Position().X < 0) != (from.X < 0) {
			moves++
		}
		for _, v := range all {
			e := all[0].Entity(v.id)
			expect(t, "[Ferry true]", e.Mount().Kind(), e.Pose().Position.Distance(e.Mount().Pose().Position) < town.DeckRadius)
		}
	}
	_ = all[0].SetInput(town.Steer{X: 1})
	w.Run(3 * time.Second)
	expect(t, "[true true]", moves > 0, all[0].Avatar().Mount() == nil)
}

func TestTheMerchantSellsWholeOrNotAtAll(t *testing.T) {
	w := busyTown(t)
	ada := arrive(t, w, "Ada")
	merchant := ada.goTo("Merchant")
	for _, item := range []string{"hat", "hat", "crown"} {
		_ = ada.do(merchant, town.Buy{Item: item})
	}
	expect(t, "[20 map[hat:1] map[apple:100 hat:99 lantern:100] [map[Reason:you lack the gold] map[Reason:there is none of that]]]",
		ada.Avatar().Field("Gold"), ada.Avatar().Field("Items"), ada.Entity(merchant).Field("Stock"), ada.heard)
}

func TestTheAdminRouteGivesOnceToAPlayerOnlineOrNot(t *testing.T) {
	s, err := server.Start(t.Context(), town.New(0), server.Config{Workers: 2, Data: t.TempDir(), Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = s.Close() }()
	give := func(name, key string) string {
		request, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, "http://"+s.AdminAddress()+"/api/players/"+name+"/items/hat", nil)
		request.Header.Set("Idempotency-Key", key)
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		defer func() { _ = response.Body.Close() }()
		body, _ := io.ReadAll(response.Body)
		return fmt.Sprintf("%d %.9s", response.StatusCode, body)
	}
	playUntil := func(condition func(*client.Client) bool) {
		c, err := client.Dial(t.Context(), s.Address(), client.Options{Name: "Ada", Account: "ada"})
		for frames := time.Tick(10 * time.Millisecond); err == nil && (c.Avatar() == nil || !condition(c)); <-frames {
			err = c.Update(time.Now())
		}
		if err != nil || c.Close() != nil {
			t.Fatal(err)
		}
	}
	playUntil(func(*client.Client) bool { return give("Ada", "1") == `200 {"hat":1}` })
	expect(t, `[200 {"hat":1} 200 {"hat":2} 200 {"hat":2} 404 there is  400 name an a]`, give("ada", "1"), give("ada", "2"), give("ada", "2"), give("bob", "3"), give("ada", ""))
	playUntil(func(c *client.Client) bool { return fmt.Sprint(c.Avatar().Field("Items")) == "map[hat:2]" })
}

func TestALoneMemberCanJoinItsOwnPartyAgain(t *testing.T) {
	ada := arrive(t, busyTown(t), "Ada")
	for party := range uint32(4) {
		_ = ada.do(ada.id, town.JoinParty{Party: party + 1})
		first := ada.find("Party").ID()
		_ = ada.do(ada.id, town.JoinParty{Party: party + 1})
		expect(t, "[true]", ada.find("Party").ID() == first)
	}
}

func TestAFallenRiderRidesNoFurther(t *testing.T) {
	w := busyTown(t)
	ada := arrive(t, w, "Ada")
	expect(t, "[<nil> Horse]", ada.do(ada.goTo("Horse"), town.Board{}), ada.Avatar().Kind())
	var fell throng.Vec3
	throngtest.With(w, ada.id, func(p *town.Player, _ *throng.Tick) {
		p.Dead = true
		p.Health = 0
		fell = p.Position()
	})
	_ = ada.SetInput(town.Steer{X: 1})
	w.Run(2 * time.Second)
	if p, _ := throngtest.Find[town.Player](w, ada.id); p.Position().Distance(fell) > 1 {
		t.Errorf("she fell at %v, and is at %v", fell, p.Position())
	}
}

func TestOnePlayerCannotOpenCellarsInBulk(t *testing.T) {
	w := busyTown(t)
	ada := arrive(t, w, "Ada")
	ada.goTo("Hatch")
	before := w.Stats().Entities
	for party := range uint32(12) {
		_ = ada.Command(ada.id, town.JoinParty{Party: party + 1}, nil)
		_ = ada.Command(ada.id, town.UseHatch{}, nil)
	}
	w.Run(2 * time.Second)
	expect(t, "[5]", w.Stats().Entities-before) // her party, one cellar and its three monsters
}
