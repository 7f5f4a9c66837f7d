package main

import (
	"time"

	"github.com/throng/throng"
	"github.com/throng/throng/geom"
)

const (
	pastureRadius = 10
	grazeSpeed    = 0.5
	fleeSpeed     = 9
	alarmRadius   = 12 // within the ghost band, so that the query never has to wait
	flightLength  = 30
)

func addDeer(game *throng.Game) {
	throng.Register[Deer](game, throng.Kind{
		UpdateRate:          10,
		SleepWhenUnobserved: 5 * time.Second,
		Shape:               geom.Sphere(0.7).OnGround(),
	})
}

// Deer stays with its herd by sharing a pasture, so a herd needs no entity.
type Deer struct {
	throng.Entity
	Fleeing       bool `net:"all"`
	Pasture, Goal throng.Vec3
}

// Tick runs from a hunter who is near, and otherwise grazes.
func (d *Deer) Tick(t *throng.Tick) {
	for hunter := range throng.Near[Hunter](t, d.Position(), alarmRadius) {
		away := d.Position().Sub(hunter.Position()).Unit()
		d.Fleeing = true
		d.Goal = d.Position().Add(away.Scale(flightLength))
	}
	speed := grazeSpeed
	if d.Fleeing {
		speed = fleeSpeed
	}
	if arrived := d.MoveTowards(d.Goal, speed*t.Delta); arrived {
		d.Fleeing = false
		d.Goal = d.Pasture.Add(d.Rand().InDisc(pastureRadius))
	}
}
