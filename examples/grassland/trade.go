package main

import (
	"errors"

	"github.com/throng/throng"
)

func addTrade(game *throng.Game) {
	throng.OnCommand(game, (*Hunter).Propose)
	throng.OnTransaction(game, swap)
	throng.OnCall(game, func(h *Hunter, _ *throng.Tick, done Traded) { _ = h.EmitTo(h.Owner(), done) })
	// The command is answered before its transaction runs, so the outcome goes as an event.
	throng.OnFailed(game, func(h *Hunter, _ *throng.Tick, _ Swap, f throng.CallFailure) {
		_ = h.EmitTo(h.Owner(), Failed{f.Err.Error()})
	})
	throng.RegisterEvent[Traded](game)
	throng.RegisterEvent[Failed](game)
}

// Goods are unsigned, so that nobody can offer a debt.
type Goods struct{ Hides, Coins uint32 }

func (g Goods) covers(o Goods) bool { return g.Hides >= o.Hides && g.Coins >= o.Coins }

// Offer is one side's whole terms, so a change of mind cannot cheat the other. The zero offer withdraws.
type Offer struct {
	To        throng.ID
	Give, Get Goods
}

// Propose makes an offer. The trade happens when two offers mirror each other.
func (h *Hunter) Propose(t *throng.Tick, offer Offer) error {
	h.Offer = offer
	if offer.To == 0 || offer.To == h.ID() {
		return nil
	}
	return t.Transact(Swap{A: h.ID(), B: offer.To}, h.ID(), offer.To)
}

// Swap is a transaction, so that no crash keeps half of a trade.
type Swap struct{ A, B throng.ID }

func swap(t *throng.Transaction, m Swap) error {
	a, errA := throng.Member[Hunter](t, m.A)
	b, errB := throng.Member[Hunter](t, m.B)
	if err := errors.Join(errA, errB); err != nil {
		return err
	}
	mirror := Offer{To: m.A, Give: a.Offer.Get, Get: a.Offer.Give}
	if a.Offer.To != m.B || b.Offer != mirror {
		return nil // The two have not agreed yet.
	}
	return errors.Join(a.honourOffer(), b.honourOffer()) // An error undoes both sides.
}

// honourOffer does the hunter's side of a trade.
func (h *Hunter) honourOffer() error {
	offer := h.Offer
	if !h.Bag.covers(offer.Give) {
		return errors.New(h.Name + " cannot pay")
	}
	h.Bag.Hides += offer.Get.Hides - offer.Give.Hides
	h.Bag.Coins += offer.Get.Coins - offer.Give.Coins
	h.Offer = Offer{}
	return h.Save(Traded{offer})
}

// Traded tells a client of a trade that no crash can now undo.
type Traded struct{ Terms Offer }

// Failed tells a client why what it asked for did not happen.
type Failed struct{ Reason string }
