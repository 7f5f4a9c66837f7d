package chaos

import (
	"github.com/throng/throng"
	"github.com/throng/throng/internal/wire"
)

// Lodge is made by a call on its key. Every player subscribes to the first lodge, and the other lodges come and go.
type Lodge struct {
	throng.Entity
	First bool
}

// Visit is the call that makes a lodge. A listener, if there is one, subscribes to the lodge.
type Visit struct{ Listener throng.Client }

// Titled tells a trader that it has taken a key.
type Titled struct{}

func (r *run) addLodges(game *throng.Game) {
	throng.Register[Lodge](game, throng.Kind{Create: throng.Placeless})
	throng.OnCall(game, func(l *Lodge, t *throng.Tick, v Visit) {
		if v.Listener != 0 {
			l.First = true
			_ = t.Subscribe(v.Listener, l.ID())
		} else if l.Rand().IntN(3) == 0 {
			l.Despawn()
		}
	})
	throng.OnCall(game, func(*Trader, *throng.Tick, Titled) {})
}

// checkKeys requires that no two entities of a kind have the same key.
func (r *run) checkKeys(c *census) {
	named := map[[2]string]wire.EntityID{}
	for _, e := range c.entities {
		if e.Key() == "" {
			continue
		}
		name := [2]string{e.Kind().Name, e.Key()}
		if other := named[name]; other != 0 {
			r.violate(Authority, "entities %d and %d both have the key %v", other, e.ID(), name)
		}
		named[name] = e.ID()
	}
}
