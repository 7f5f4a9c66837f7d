package server_test

import (
	"context"
	"encoding/json"
	"maps"
	"math"
	"reflect"
	"testing"

	"github.com/golang-jwt/jwt/v5"

	"github.com/throng/throng"
	"github.com/throng/throng/client"
	"github.com/throng/throng/server"
)

const steamID = 76561198000000001

// numbers returns what is sent, and what a reader with no type for it must get.
func numbers() (sent, read map[string]any) {
	type record struct {
		ID     uint64
		Weight *float64
	}
	sent = map[string]any{}
	read = map[string]any{}
	for name, pair := range map[string][2]any{
		"small":             {3, 3.0},
		"fraction":          {0.1, 0.1},
		"last safe":         {int64(1<<53 - 1), float64(1<<53 - 1)},
		"last safe below":   {int64(1 - 1<<53), float64(1 - 1<<53)},
		"first wide":        {int64(1 << 53), int64(1 << 53)},
		"first wide below":  {int64(-1 << 53), int64(-1 << 53)},
		"least":             {int64(math.MinInt64), int64(math.MinInt64)},
		"most":              {uint64(math.MaxUint64), uint64(math.MaxUint64)},
		"round integer":     {int64(1e18), int64(1e18)},
		"round float":       {1e18, 1e18},
		"negative float":    {float64(-1 << 62), float64(-1 << 62)},
		"past 64 bits":      {1e20, 1e20},
		"digits in a quote": {`"1000000000000000000\`, `"1000000000000000000\`},
		"nested":            {[]record{{steamID, new(1e17)}}, []any{map[string]any{"ID": int64(steamID), "Weight": 1e17}}},
	} {
		sent[name] = pair[0]
		read[name] = pair[1]
	}
	return sent, read
}

func equal(t *testing.T, what string, got, want any) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s: got %#v, want %#v", what, got, want)
	}
}

func TestNumbersInClaimsDoNotChange(t *testing.T) {
	t.Parallel()
	sent, read := numbers()
	inToken := json.RawMessage(`[3, 76561198000000001, {"id": 18446744073709551615}, 1e18]`)
	fromToken := []any{3.0, int64(steamID), map[string]any{"id": uint64(math.MaxUint64)}, 1e18}

	game := throng.NewGame("club")
	throng.Register[Member](game, throng.Kind{})
	seen := make(chan map[string]any, 3)
	game.OnAdmit(func(_ context.Context, login *throng.Login) error {
		seen <- maps.Clone(login.Claims)
		login.Claims["set"] = sent
		return nil
	})
	game.OnJoin(func(w *throng.World, s throng.Session) {
		throng.SpawnFor(w, s.Client, throng.Vec3{}, Member{})
		seen <- s.Claims
	})
	game.OnLeave(func(_ *throng.World, s throng.Session) { seen <- s.Claims })
	s, _ := startWith(t, game, server.Config{TokenKey: key, Workers: 2})

	ada := play(t, s.Address(), client.Options{Token: sign(t, jwt.MapClaims{"signed": inToken})})
	ada.Reconnect()
	must(t, until(t, func() bool { return ada.Stats().Reconnects == 1 }, ada))
	must(t, ada.Close())
	must(t, until(t, func() bool { return len(seen) == 3 }))
	equal(t, "OnAdmit", (<-seen)["signed"], fromToken)
	for _, hook := range []string{"OnJoin", "OnLeave"} {
		got := <-seen
		equal(t, hook, got["signed"], fromToken)
		equal(t, hook, got["set"], read)
	}
}

func TestSharedNumbersDoNotChange(t *testing.T) {
	t.Parallel()
	sent, read := numbers()
	game := club()
	game.Share("numbers", sent)
	untouched, _ := numbers()
	equal(t, "the game's own value", sent, untouched)
	s, _ := startWith(t, game, server.Config{})
	ada := dial(t, s.Address(), client.Options{})

	var untyped any
	must(t, ada.Shared("numbers", &untyped))
	equal(t, "in an any", untyped, read)

	type embedded struct{ Least any }
	type record struct{ ID any }
	type table struct {
		embedded
		Small  json.Number
		Most   uint64
		Float  float64 `json:"negative float"`
		Nested []*record
		Parent *table
	}
	var typed table
	typed.Parent = &typed
	must(t, ada.Shared("numbers", &typed))
	equal(t, "in a struct", typed, table{embedded{int64(math.MinInt64)}, "3", math.MaxUint64, -1 << 62, []*record{{int64(steamID)}}, &typed})
	if ada.Shared("numbers", untyped) == nil || ada.Shared("numbers", nil) == nil {
		t.Error("something other than a pointer is decoded into")
	}
}
