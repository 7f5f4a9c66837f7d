package chaos

import (
	"slices"

	"github.com/throng/throng"
)

// Roll lists who is online. The join and return hooks add one for a client, and the leave hook takes one away.
type Roll struct {
	throng.Entity
	Online throng.Map[throng.Client, int]
}

// Sign changes a client's count on the roll.
type Sign struct {
	Client throng.Client
	Change int
}

func sign(w *throng.World, s throng.Session, change int) {
	_ = w.Call(throng.Key[Roll]("roll"), Sign{Client: s.Client, Change: change})
}

func (r *run) addRoll(game *throng.Game) {
	throng.Register[Roll](game, throng.Kind{Create: throng.Placeless})
	throng.OnCall(game, func(roll *Roll, _ *throng.Tick, s Sign) {
		roll.Online.Set(s.Client, roll.Online.Get(s.Client)+s.Change)
		if roll.Online.Get(s.Client) == 0 {
			roll.Online.Delete(s.Client)
		}
	})
	game.OnReturn(func(w *throng.World, s throng.Session) { sign(w, s, 1) })
	game.OnLeave(func(w *throng.World, s throng.Session) { sign(w, s, -1) })
}

// checkRoll is for the end, when the roll must list the players and nobody else.
func (r *run) checkRoll(roll *Roll) {
	for client, count := range roll.Online.All() {
		playing := slices.ContainsFunc(r.players, func(p *player) bool { return p.client != nil && p.client.ID() == client })
		if !playing || count < 0 {
			r.violate(Causes, "client %d has joined %d times more than it has left, and playing is %v", client, count, playing)
		}
	}
}
