package town

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/throng/throng"
	"github.com/throng/throng/server"
)

const startingGold = 50

// Prices are what the merchant charges, in gold.
var Prices = map[string]int{"apple": 2, "lantern": 15, "hat": 30}

// Merchant sells from a stock that runs out.
type Merchant struct {
	throng.Entity
	Stock throng.Map[string, int] `net:"all"`
	Gold  int
}

// Buy is a command to the merchant, Sale the transaction that it begins, and NoSale the event of a sale that failed.
type (
	Buy  struct{ Item string }
	Sale struct {
		Client        throng.Client
		Buyer, Seller throng.ID
		Item          string
	}
	NoSale struct{ Reason string }
)

// Gift is a call from outside. Its reply is how many of the item the player then has.
type Gift struct{ Item string }

func addTrade(game *throng.Game) {
	throng.Register[Merchant](game, throng.Kind{Axes: ground})
	throng.RegisterEvent[NoSale](game)
	game.Share("prices", Prices)
	throng.OnCommand(game, func(m *Merchant, t *throng.Tick, b Buy) error {
		buyer := t.Avatar(t.Sender())
		sale := Sale{Client: t.Sender(), Buyer: buyer, Seller: m.ID(), Item: b.Item}
		return t.Transact(sale, buyer, m.ID())
	}, throng.FromHolders)
	throng.OnFailed(game, func(_ *Merchant, t *throng.Tick, sale Sale, f throng.CallFailure) {
		_ = t.Send(sale.Client, NoSale{f.Err.Error()})
	})
	throng.OnTransaction(game, sell)
	throng.OnAsk(game, func(p *Player, _ *throng.Tick, g Gift) (int, error) { return add(&p.Items, g.Item, 1), nil })
	server.Route(game, "POST /api/players/{name}/items/{item}", give)
}

// OnSpawn fills the stall.
func (m *Merchant) OnSpawn(*throng.Tick) {
	for item := range Prices {
		m.Stock.Set(item, 100)
	}
}

// sell makes the exchange first and checks it afterwards, since an error undoes the whole transaction.
func sell(t *throng.Transaction, s Sale) error {
	buyer, errBuyer := throng.Member[Player](t, s.Buyer)
	seller, errSeller := throng.Member[Merchant](t, s.Seller)
	if errBuyer != nil || errSeller != nil || !buyer.reaches(&seller.Entity) {
		return errors.New("come up to the stall, on foot")
	}
	buyer.Gold -= Prices[s.Item]
	seller.Gold += Prices[s.Item]
	add(&buyer.Items, s.Item, 1)
	left := add(&seller.Stock, s.Item, -1)
	if left < 0 {
		return errors.New("there is none of that")
	}
	if buyer.Gold < 0 {
		return errors.New("you lack the gold")
	}
	return nil
}

// add changes the count of an item, and returns the new count.
func add(items *throng.Map[string, int], item string, more int) int {
	n := items.Get(item)
	items.Set(item, n+more)
	return n + more
}

// give gives a player an item, whether or not they are online, and once for each Idempotency-Key.
func give(s *server.Server, w http.ResponseWriter, r *http.Request) {
	item := r.PathValue("item")
	key := r.Header.Get("Idempotency-Key")
	if Prices[item] == 0 || key == "" {
		http.Error(w, "name an apple, a lantern or a hat, and send an Idempotency-Key", http.StatusBadRequest)
		return
	}
	ctx, cancel := context.WithTimeout(r.Context(), 10*time.Second)
	defer cancel()
	player := throng.Key[Player](strings.ToLower(r.PathValue("name")))
	var count int
	err := s.Ask(ctx, player, key, Gift{item}, &count)
	switch {
	case errors.Is(err, throng.ErrGone):
		http.Error(w, "there is no such player", http.StatusNotFound)
	case err != nil:
		http.Error(w, err.Error(), http.StatusServiceUnavailable)
	default:
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(map[string]int{item: count})
	}
}
