package town

import (
	"errors"
	"time"

	"github.com/throng/throng"
)

// GallopSpeed is a horse's speed, in metres a second.
const GallopSpeed = 12

// Horse belongs to whoever rides it, and is that client's avatar meanwhile.
type Horse struct {
	throng.Entity
	Rider throng.ID `net:"all"`
}

// Board is a command to a horse or to the ferry, and Dismount is a command to the player.
type (
	Board    struct{}
	Dismount struct{}
)

// Saddle is a transaction.
type Saddle struct{ Rider, Horse throng.ID }

func addHorses(game *throng.Game) {
	throng.Register[Horse](game, throng.Kind{Axes: ground})
	throng.OnInput(game, func(h *Horse, t *throng.Tick, s Steer) { s.Move(h.Body(), GallopSpeed*t.Delta) })
	throng.OnCommand(game, func(h *Horse, t *throng.Tick, _ Board) error {
		rider := t.Avatar(t.Sender())
		return t.Transact(Saddle{Rider: rider, Horse: h.ID()}, rider, h.ID())
	}, throng.FromHolders)
	throng.OnCommand(game, func(p *Player, _ *throng.Tick, _ Dismount) error {
		p.Detach()
		return nil
	})
	throng.OnTransaction(game, saddle)
}

func saddle(t *throng.Transaction, s Saddle) error {
	rider, errRider := throng.Member[Player](t, s.Rider)
	horse, errHorse := throng.Member[Horse](t, s.Horse)
	if err := errors.Join(errRider, errHorse); err != nil {
		return err
	}
	if horse.Rider != 0 || !rider.reaches(&horse.Entity) {
		return errors.New("the horse is taken, or too far away")
	}
	if err := rider.Attach(s.Horse); err != nil {
		return err
	}
	rider.Body().SetPosition(throng.Vec3{})
	rider.Body().SetYaw(0)
	horse.Rider = s.Rider
	return errors.Join(horse.SetOwner(rider.Owner()), t.SetAvatar(rider.Owner(), s.Horse))
}

// Tick sets the horse free once its rider has got off, fallen or gone.
func (h *Horse) Tick(t *throng.Tick) {
	rider, here := throng.Find[Player](t, h.Rider)
	ridden := here && !rider.State().Dead && rider.Mount() == h.ID()
	if h.Rider != 0 && !ridden {
		h.OnAbandoned(t)
	}
}

// OnAbandoned keeps the horse in the town when its rider's client goes.
func (h *Horse) OnAbandoned(*throng.Tick) time.Duration {
	_ = h.SetOwner(0)
	h.Rider = 0
	return 0
}
