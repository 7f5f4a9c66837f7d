package chaos

import (
	"github.com/throng/throng"
	"github.com/throng/throng/client"
	"github.com/throng/throng/internal/worker"
)

// Ride is the transaction that puts one trader on another.
type Ride struct{ Rider, Mount throng.ID }

func (r *run) ride(t *throng.Transaction, m Ride) error {
	rider, err := throng.Member[Trader](t, m.Rider)
	if err != nil {
		return err
	}
	if err := rider.Attach(m.Mount); err != nil {
		return err
	}
	rider.Body().SetPosition(throng.Vec3{X: 1})
	r.rides++
	return nil
}

// checkCrews requires that each rider is with its mount.
func (r *run) checkCrews(c *census) {
	for _, e := range c.entities {
		if e.Mount() != 0 && isApartFromMount(e) {
			r.violate(Together, "entity %d is run apart from its mount, %d", e.ID(), e.Mount())
		}
	}
}

func isApartFromMount(rider *worker.Entity) bool {
	mount := rider.Worker().Find(rider.Mount())
	if mount == nil || mount.Space() != rider.Space() {
		return true
	}
	// A player may steer away from where it was seated.
	return rider.Owner() == 0 && mount.Position().Distance(rider.Position()) > 1.001
}

func (p *player) checkRiders() {
	for e := range p.client.Entities() {
		if mount := e.Mount(); mount != nil && p.client.Entity(mount.ID()) != mount {
			p.violate(Together, "%q holds entity %d without its mount, %d", p.account, e.ID(), mount.ID())
		}
	}
}

// checkMount is for the end, when the client must know what each of its entities rides.
func (p *player) checkMount(e *client.Entity, server *worker.Entity) {
	var mount throng.ID
	if e.Mount() != nil {
		mount = e.Mount().ID()
	}
	if mount != throng.ID(server.SeenMount()) {
		p.violate(Together, "%q has entity %d on %d, not on %d", p.account, e.ID(), mount, server.SeenMount())
	}
}
