package client

import (
	"cmp"
	"slices"

	"github.com/throng/throng/geom"
	"github.com/throng/throng/internal/protocol"
)

// sightingReach is how near, in metres, an entity must be to an aim to be worth naming. It is generous, because a
// projectile is aimed ahead of its target.
const sightingReach = 10

// sightings returns how the entities nearest to an aim are drawn, so that the server can test them in the same poses.
func (c *Client) sightings(aim *geom.Probe) (sightings []protocol.Sighting) {
	for _, target := range c.candidates(aim) {
		// A rider's pose is drawn from its mount's, so a rider is named with all its mounts or not at all.
		named := sightings
		for e := target.entity; e != nil; e = e.mount {
			slot := protocol.Slot(slices.Index(c.slots, e))
			namedAlready := slices.ContainsFunc(named, func(s protocol.Sighting) bool { return s.Slot == slot })
			if c.inSlot(slot) == e && !namedAlready {
				named = append(named, protocol.Sighting{Slot: slot, Sight: e.track.Sight()})
			}
		}
		if len(named) > protocol.MaxSightings {
			break
		}
		sightings = named
	}
	return sightings
}

// candidate is an entity that an action may hit.
type candidate struct {
	entity    *Entity
	fromAim   float64 // How far the aim passes from the entity's shape.
	fromStart float64 // How far the entity is from where the aim starts.
}

// candidates returns the entities near an aim, with the likeliest to be hit first.
func (c *Client) candidates(aim *geom.Probe) []candidate {
	if !aim.Valid() {
		return nil
	}
	var near []candidate
	for e := range c.Entities() {
		if e.kind.Shape == nil || e.id == c.avatar || e.Quiet() {
			continue
		}
		position := e.Pose().Position
		fromAim := max(0, aim.Distance(position)-e.kind.Shape.Reach())
		if fromAim <= sightingReach {
			near = append(near, candidate{entity: e, fromAim: fromAim, fromStart: position.Distance(aim.From())})
		}
	}
	slices.SortFunc(near, func(a, b candidate) int {
		return cmp.Or(cmp.Compare(a.fromAim, b.fromAim), cmp.Compare(a.fromStart, b.fromStart))
	})
	return near
}
