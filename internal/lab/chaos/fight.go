package chaos

import (
	"time"

	"github.com/throng/throng"
	"github.com/throng/throng/ability"
	"github.com/throng/throng/client"
	"github.com/throng/throng/geom"
)

const bolt = 1

// Shoot is a player's action. Whatever it hits is sent a letter.
type Shoot struct{ Direction throng.Vec3 }

func (r *run) arm(game *throng.Game) {
	r.rules = ability.New(game, ability.Template{ID: bolt, Mode: ability.Camera, Speed: 80, Lifetime: time.Second, Radius: 1})
	ability.Casts[Trader](r.rules, nil)
	ability.OnImpact(r.rules, func(_ *Trader, _ *throng.Tick, hit ability.Impact) {
		r.hits++
		r.noteRan(int(hit.Events[0]))
	})
	throng.OnAction(game, func(x *Trader, t *throng.Tick, s Shoot) {
		// A player's trader may be stored before the call comes, but a trader that the server owns never is.
		hit, met := t.Hit(geom.Ray(x.Position(), s.Direction, 50))
		target, near := throng.Find[Trader](t, hit.ID)
		if met && near && target.Owner() == 0 {
			r.hits++
			x.write(t, hit.ID)
		}
	})
}

// throw casts a bolt that is crafted with a token, so that the ledger sees if it ever hits twice.
func (r *run) throw(x *Trader, t *throng.Tick) {
	for other := range throng.Near[Trader](t, x.Position(), 40) {
		token := r.noteSent(uint64(len(r.messages)), 0)
		r.messages[token].excused = true // the bolt may miss
		_ = r.rules.Learn(x, bolt, bolt, uint32(token))
		_ = r.rules.Cast(x, t, bolt, ability.AimAt(x.Position(), other.Position()))
		return
	}
}

func (p *player) shoot(avatar *client.Entity) {
	for e := range p.client.Entities() {
		from := avatar.Predicted().Position
		if e.Kind() == "Trader" && !e.Owned() && p.random.IntN(3) == 0 {
			way := e.Pose().Position.Sub(from).Add(throng.Vec3{Y: 0.01})
			_ = p.client.Act(Shoot{way}, geom.Ray(from, way, 50))
			return
		}
	}
}

func (s Steer) apply(body throng.Body, delta float64) {
	move := throng.Vec3{X: float64(s.X), Z: float64(s.Z)}.Scale(delta)
	body.SetPosition(body.Position().Add(move).Limit(fairRadius))
}

// predictStep is how a client predicts its avatar.
func predictStep(body throng.Body, _ *struct{}, input any, delta float64) {
	if s, steers := input.(Steer); steers {
		s.apply(body, delta)
	}
}
