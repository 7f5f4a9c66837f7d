package gateway

import (
	"slices"

	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
)

// takeTie hears of a subscription, or of the game's choice of avatar.
func (g *Gateway) takeTie(m stream.Tie) {
	c := g.byID[m.Client]
	if c == nil {
		return
	}
	if m.Op == stream.OpControl {
		c.chosen = m.ID
		return
	}
	memo := stream.Memo{Subscriptions: slices.Clone(c.subscriptions)}
	if !memo.Apply(m) {
		g.stats.Faults["too many subscriptions"]++
	}
	g.subscribe(c, memo.Subscriptions)
	g.remember(c)
}

// subscribe replaces a client's subscriptions. However many clients have one, the workers hear of it once.
func (g *Gateway) subscribe(c *Client, ids []wire.EntityID) {
	for _, id := range ids {
		g.following[id]++
		if g.following[id] == 1 {
			g.broadcast(stream.AppendFollow(g.record[:0], id, true))
		}
	}
	for _, id := range c.subscriptions {
		g.following[id]--
		if g.following[id] == 0 {
			delete(g.following, id)
			g.broadcast(stream.AppendFollow(g.record[:0], id, false))
		}
	}
	c.subscriptions = ids
	c.nextLook = 0
}

func (c *Client) subscribes(id wire.EntityID) bool {
	if len(c.subscriptions) == 0 {
		return false
	}
	_, found := slices.BinarySearch(c.subscriptions, id)
	return found
}

// reown has an entity leave its old owner and its new, and enter again with the fields that each may now see. Others notice nothing.
func (g *Gateway) reown(at ref, owner wire.ClientID) {
	e, is := g.entities[at], func(other ref) bool { return other == at }
	if old := g.byID[e.owner]; old != nil {
		old.owns, old.gained, old.reowned = slices.DeleteFunc(old.owns, is), slices.DeleteFunc(old.gained, is), append(old.reowned, at)
	}
	if c := g.byID[owner]; c != nil {
		c.owns = append(c.owns, at)
		c.gained = append(c.gained, at)
		c.reowned = append(c.reowned, at)
	}
	e.owner = owner
	g.mark(at, stirred)
}

// dropReowned takes an entity's riders with it. They come back with it too.
func (l *lane) dropReowned(c *Client) {
	for _, at := range c.reowned {
		for _, member := range slices.Backward(l.crewOf(at)) {
			if c.held.has(int(member)) && l.bears(at, member) {
				if l.entities[member].owner == c.id {
					c.gained = append(c.gained, member)
				}
				c.slots[c.slotOf(member)].flags |= hidden
				l.leave(c, c.slotOf(member))
			}
		}
		c.nextLook = 0
	}
	c.reowned = c.reowned[:0]
}
