package client_test

import (
	"strings"
	"testing"

	"github.com/throng/throng"
	"github.com/throng/throng/client"
	"github.com/throng/throng/geom"
	"github.com/throng/throng/throngtest"
)

type (
	Seller struct {
		throng.Entity
		Listed int32 `net:"all"`
	}
	Lot struct{ Cost int32 }
	// Sell is a command, and an event too.
	Sell struct {
		Cost   int32
		One    Lot
		Pair   [2]Lot
		Many   []Lot
		ByName throng.Map[string, Lot]
	}
	Bid  struct{ Cost int32 }
	Walk struct{ X float32 }
	Jump struct{}
)

func joinMarket(t *testing.T) (*throngtest.World, *throngtest.Client) {
	game := throng.NewGame("market")
	throng.Register[Seller](game, throng.Kind{})
	throng.RegisterEvent[Sell](game)
	throng.OnCommand(game, func(s *Seller, _ *throng.Tick, sell Sell) error {
		s.Listed = sell.Cost
		return s.Emit(sell)
	})
	throng.OnSessionCommand(game, func(*throng.World, throng.Session, Bid) (bool, error) { return true, nil })
	throng.OnInput(game, func(*Seller, *throng.Tick, Walk) {})
	throng.OnAction(game, func(*Seller, *throng.Tick, Jump) {})
	game.OnJoin(func(w *throng.World, s throng.Session) { throng.SpawnFor(w, s.Client, throng.Vec3{}, Seller{}) })
	w := throngtest.New(t, game)
	ada := w.Join("Ada", throngtest.Link{})
	w.Until("the avatar has entered", func() bool { return ada.Avatar() != nil })
	return w, ada
}

func refusedFor(t *testing.T, err error, path string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), path+" is not a field") {
		t.Errorf("got %v, want a refusal of %s", err, path)
	}
}

func TestEachSortOfMessageIsRefusedForAFieldThatTheServerLacks(t *testing.T) {
	type (
		Sell struct{ Price int32 }
		Bid  struct{ Cost, Price int32 }
		Walk struct{ X, Z float32 }
		Jump struct{ Height float32 }
	)
	_, ada := joinMarket(t)
	refusedFor(t, ada.Command(ada.Avatar().ID(), Sell{Price: 500}, nil), "Sell.Price")
	refusedFor(t, ada.SessionCommand(&Bid{Price: 500}, nil), "Bid.Price")
	refusedFor(t, ada.SetInput(Walk{X: 1}), "Walk.Z")
	refusedFor(t, ada.Act(Jump{Height: 1}, geom.Probe{}), "Jump.Height")
}

func TestAFieldThatTheServerLacksIsRefusedAtAnyDepth(t *testing.T) {
	type Lot struct{ Price int32 }
	commands := map[string]any{}
	{
		type Sell struct{ Lot }
		commands["Sell.Price"] = Sell{}
	}
	{
		type Sell struct{ One Lot }
		commands["Sell.One.Price"] = Sell{}
	}
	{
		type Sell struct{ Pair [2]Lot }
		commands["Sell.Pair[].Price"] = Sell{}
	}
	{
		type Sell struct{ Many []Lot }
		commands["Sell.Many[].Price"] = Sell{}
	}
	{
		type Sell struct{ ByName throng.Map[string, Lot] }
		commands["Sell.ByName[].Price"] = Sell{}
	}
	_, ada := joinMarket(t)
	for path, command := range commands {
		refusedFor(t, ada.Command(ada.Avatar().ID(), command, nil), path)
	}
}

func TestAMessageMayLackFieldsAndAReaderMayAddThem(t *testing.T) {
	w, ada := joinMarket(t)
	var events []client.Event
	ada.OnEvent = func(event client.Event) { events = append(events, event) }
	{
		type Sell struct {
			Cost int32
			Note string `net:"local"`
		}
		if err := ada.Command(ada.Avatar().ID(), Sell{Cost: 500, Note: "a sword"}, nil); err != nil {
			t.Fatal(err)
		}
	}
	w.Until("the sale is listed", func() bool { return len(events) > 0 && ada.Avatar().Field("Listed") == int64(500) })

	type Sell struct{ Cost, Listed int32 }
	var event, state Sell
	if err := events[0].Decode(&event); err != nil || event != (Sell{Cost: 500}) {
		t.Errorf("the event is %+v, with error %v", event, err)
	}
	if err := ada.Avatar().Decode(&state); err != nil || state != (Sell{Listed: 500}) {
		t.Errorf("the state is %+v, with error %v", state, err)
	}
	// That a type has been read into does not make it fit to send.
	refusedFor(t, ada.Command(ada.Avatar().ID(), event, nil), "Sell.Listed")
}
