package town

import (
	"errors"

	"github.com/throng/throng"
)

// DeckRadius is the size of the ferry's deck, which is a disc.
const DeckRadius = 5

const ferrySpeed = 3 // m/s

// The ferry goes between two landings, across the edges of cells.

var landings = [2]throng.Vec3{{X: -34, Z: -12}, {X: 12, Z: 34}}

// Ferry carries whoever boards it. They walk about on it as on the ground.
type Ferry struct {
	throng.Entity
	Leg int // The index of the landing that the ferry is making for.
}

// Embark is a transaction.
type Embark struct{ Passenger, Ferry throng.ID }

func addFerry(game *throng.Game) {
	throng.Register[Ferry](game, throng.Kind{Axes: ground, Rotation: throng.NoRotation, Priority: throng.High})
	throng.OnCommand(game, func(f *Ferry, t *throng.Tick, _ Board) error {
		passenger := t.Avatar(t.Sender())
		return t.Transact(Embark{Passenger: passenger, Ferry: f.ID()}, passenger, f.ID())
	}, throng.FromHolders)
	throng.OnTransaction(game, embark)
}

// Tick sails towards a landing, and turns round there.
func (f *Ferry) Tick(t *throng.Tick) {
	if arrived := f.MoveTowards(landings[f.Leg], ferrySpeed*t.Delta); arrived {
		f.Leg = 1 - f.Leg
	}
}

func embark(t *throng.Transaction, e Embark) error {
	p, errPassenger := throng.Member[Player](t, e.Passenger)
	ferry, errFerry := throng.Member[Ferry](t, e.Ferry)
	if err := errors.Join(errPassenger, errFerry); err != nil {
		return err
	}
	if p.Dead || p.Position().Distance(ferry.Position()) > DeckRadius+Reach {
		return errors.New("the ferry is out of reach")
	}
	err := p.Attach(e.Ferry)
	p.Body().SetPosition(p.Body().Position().Limit(DeckRadius - 1))
	return err
}

// keepAboard has a passenger who walks off the deck stay behind.
func (p *Player) keepAboard() {
	if p.Mount() != 0 && p.Body().Position().Length() > DeckRadius {
		p.Detach()
	}
}
