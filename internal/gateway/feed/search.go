package feed

import (
	"math"

	"github.com/throng/throng/internal/gateway/replica"
	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
)

// This file finds the ranked entities that a full decision must weigh, besides those that are held. It looks outwards
// from the client, and passes over whatever is too far away to get on the short list. The last place on that list only
// gets harder to take, so the decision is the same as if every entity had been weighed.

// largeGuild is the size above which it is quicker to find a guild's members by place, as though anyone might be one.
const largeGuild = 256

// search is a lane's working state while it looks round one client.
type search struct {
	// fighting and idle are the grids near the client, of those who are in combat and of those who are not.
	fighting, idle []unsearched
	// guildByPlace says that the members of the client's guild have not been weighed beforehand.
	guildByPlace bool
	// passedOver says that some entity may have gone unweighed only because of its rank.
	passedOver bool
}

// unsearched is the rest of a grid.
type unsearched struct {
	grid  *replica.Grid
	tiles replica.Tiles
	// distance is no more than that of any entity in those tiles.
	distance float64
}

// searchRanked weighs each entity of a ranked class that could be pinned or get on the short list, and is not held. It
// reports whether it may have passed over others that are in range.
func (l *Lane) searchRanked(f *Feed) (passedOver bool) {
	if len(l.frame.Grids) == 0 {
		return false
	}
	l.passedOver = false
	l.weighPins(f)
	l.weighGuild(f)
	l.listGrids(f)
	// Where there are enough fighters to fill the short list, nobody else need then be visited.
	l.searchOutwards(f, l.fighting)
	l.searchOutwards(f, l.idle)
	l.weighWide(f)
	return l.passedOver
}

// weighPins weighs the client's target, attackers and party, which may be held whatever their rank.
func (l *Lane) weighPins(f *Feed) {
	if l.viewer.Target != 0 {
		l.weighRanked(f, l.frame.Index[wire.EntityID(l.viewer.Target)])
	}
	for _, id := range l.viewer.Attackers {
		l.weighRanked(f, l.frame.Index[wire.EntityID(id)])
	}
	for _, at := range l.frame.Parties.Of(l.viewer.Party) {
		l.weighRanked(f, at)
	}
}

// weighGuild weighs the members of the client's guild, unless there are too many.
func (l *Lane) weighGuild(f *Feed) {
	members := l.frame.Guilds.Of(l.viewer.Guild)
	l.guildByPlace = len(members) > largeGuild
	if l.guildByPlace {
		return
	}
	for _, at := range members {
		l.weighIfItMatters(f, at, l.frame.Places[at].Layer(), true)
	}
}

func (l *Lane) listGrids(f *Feed) {
	const rounding = 1e-3
	l.fighting = l.fighting[:0]
	l.idle = l.idle[:0]
	for _, cell := range l.cells {
		first := l.frame.Grids[cell]
		if first == nil {
			continue
		}
		nearest := math.Inf(1)
		for _, focus := range f.foci {
			if focus.Space == cell.Space {
				nearest = min(nearest, cell.DistanceSquared(focus.At))
			}
		}
		distance := max(0, math.Sqrt(nearest)-rounding)
		for grid := first; grid != nil; grid = grid.Next {
			whole := unsearched{grid: grid, tiles: grid.Occupied, distance: distance}
			if grid.InCombat {
				l.fighting = append(l.fighting, whole)
			} else {
				l.idle = append(l.idle, whole)
			}
		}
	}
}

// searchOutwards searches some grids in ever wider rings.
func (l *Lane) searchOutwards(f *Feed, grids []unsearched) {
	for radius := 0.0; len(grids) > 0; {
		radius = min(radius+max(replica.TileSize/2, radius/4), l.radius)
		grids = l.searchOutTo(f, grids, radius)
		if radius == l.radius {
			return
		}
	}
}

// searchOutTo searches the tiles within a radius of any focus. It returns the grids that may have more to offer.
func (l *Lane) searchOutTo(f *Feed, grids []unsearched, radius float64) (still []unsearched) {
	still = grids[:0]
	for _, u := range grids {
		if !l.couldMatter(u.grid.Layer, l.guildByPlace, u.distance) {
			continue
		}
		if u.distance <= radius {
			tiles := u.tiles & f.tilesAround(u.grid, radius)
			for at := range l.frame.In(u.grid, tiles) {
				l.weighIfItMatters(f, at, u.grid.Layer, l.guildByPlace)
			}
			u.tiles &^= tiles
			u.distance = radius
		}
		if u.tiles != 0 {
			still = append(still, u)
		}
	}
	return still
}

func (f *Feed) tilesAround(grid *replica.Grid, radius float64) (tiles replica.Tiles) {
	for _, focus := range f.foci {
		if focus.Space == grid.Space {
			tiles |= grid.Around(focus.At, radius)
		}
	}
	return tiles
}

// weighWide weighs the kinds that are seen from beyond the tiles that were searched, if any so far away could matter.
func (l *Lane) weighWide(f *Feed) {
	if l.frame.WideRanked.IsEmpty() {
		return
	}
	for _, cell := range l.cells {
		if cell.Cell != stream.Wide {
			continue
		}
		for class := range l.schema.Classes {
			l.weighWideLayer(f, replica.Layer{Space: cell.Space, Class: uint16(class), InCombat: true})
			l.weighWideLayer(f, replica.Layer{Space: cell.Space, Class: uint16(class)})
		}
	}
}

func (l *Lane) weighWideLayer(f *Feed, layer replica.Layer) {
	members := l.frame.WideRanked.Of(layer)
	if len(members) == 0 || !l.couldMatter(layer, l.guildByPlace, l.radius) {
		return
	}
	for _, at := range members {
		l.weighIfItMatters(f, at, layer, l.guildByPlace)
	}
}

// couldMatter reports whether an entity that is outside the client's party, and at least some distance away, could change
// the decision. A game's filter may pin any entity in range, and there is no way to know but to ask it.
func (l *Lane) couldMatter(layer replica.Layer, sameGuild bool, distance float64) bool {
	if l.filter != nil || l.decider.CouldLead(int(layer.Class), layer.InCombat, sameGuild, distance) {
		return true
	}
	l.passedOver = true
	return false
}

func (l *Lane) weighIfItMatters(f *Feed, at replica.Ref, layer replica.Layer, sameGuild bool) {
	if !f.holds(at) && l.couldMatter(layer, sameGuild, f.distance(&l.frame.Places[at])) {
		l.weighRanked(f, at)
	}
}

// weighRanked leaves the entities that are held, or are not ranked, to the rest of the decision.
func (l *Lane) weighRanked(f *Feed, at replica.Ref) {
	if !f.holds(at) && l.frame.IsTiled(at) {
		l.weighOnce(f, at)
	}
}
