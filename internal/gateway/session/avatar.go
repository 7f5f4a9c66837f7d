package session

import (
	"slices"

	"github.com/throng/throng/geom"
	"github.com/throng/throng/internal/protocol"
	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
)

// This file is about what ties a session to the world: its avatar, its focus and its subscriptions.

// chooseAvatar moves a client's input to another of its entities, if that is called for.
func (t *Table) chooseAvatar(c *Client) {
	id := c.feed.PickAvatar(c.chosen)
	if id == c.avatar || c.phase == adopting {
		return
	}
	c.avatar = id
	c.feed.SetAvatar(id)
	c.inputs.startAfresh()
	c.tellAvatar()
	t.remember(c)
}

func (c *Client) tellAvatar() { c.tell(wire.AppendID([]byte{protocol.MsgAvatar}, c.avatar)) }

// awaitAvatar is for an adopted session whose avatar is between two workers, or was lost with one.
func (t *Table) awaitAvatar(c *Client) {
	if c.avatar != 0 {
		c.avatarDeadline = 0
		return
	}
	if t.now > c.avatarDeadline && !t.workers.Recovering() {
		c.avatarDeadline = 0
		c.greeting = c.greeting.next(entityLost)
		t.greetIfNeeded(c)
	}
}

// setFocus replaces the points that a client looks from, besides its avatar. The caller must not change them afterwards.
func (c *Client) setFocus(space string, points []geom.Vec3) {
	c.focusSpace = space
	c.focusPoints = points
	c.feed.SetFocus(space, points)
}

// takeTie hears of a subscription, or of the game's choice of avatar.
func (t *Table) takeTie(m stream.Tie) {
	c := t.byID[m.Client]
	if c == nil {
		return
	}
	if m.Op == stream.OpControl {
		c.chosen = m.ID
		return
	}
	memo := stream.Memo{Subscriptions: slices.Clone(c.subscriptions)}
	if fitted := memo.Apply(m); !fitted {
		t.config.Faults["too many subscriptions"]++
	}
	t.subscribe(c, memo.Subscriptions)
	t.remember(c)
}

// subscribe replaces a client's subscriptions.
func (t *Table) subscribe(c *Client, ids []wire.EntityID) {
	t.world.Refollow(c.subscriptions, ids)
	c.subscriptions = ids
	c.feed.SetSubscriptions(ids)
}
