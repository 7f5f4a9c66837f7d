package session

import (
	"slices"

	"github.com/throng/throng/internal/directory"
	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
)

// adoption is a session on its way here from another gateway. It is done when every worker has answered, since
// each sends the session's entities first.
type adoption struct {
	waiting []wire.Node
	// memo is empty until a worker has answered that knows the session.
	memo stream.Memo
}

// resume moves a session that is on this gateway to a new connection.
func (t *Table) resume(c, old *Client) {
	c.session = old.session
	c.commands = old.commands
	c.inputs = old.inputs
	t.byID[c.id] = c
	t.world.Transfer(old.feed, c.feed)
	if old.phase == adopting {
		c.phase = c.phase.next(sessionClaimed)
	} else {
		c.phase = c.phase.next(sessionGiven)
	}

	old.session = session{}
	old.commands = commands{}
	old.inputs = inputs{}
	old.deny("resumed", "the session has resumed on another connection")

	// The new connection counts its inputs and commands from 0. The commands that are under way still run, unheard.
	c.inputs.next = 0
	c.commands.first = c.commands.next
	c.tellAvatar()
	t.claim(c)
	if c.phase == joined {
		t.welcome(c, true)
	}
}

// adopt asks the workers for a session that another gateway has, or had.
func (t *Table) adopt(c *Client, ticket *Ticket) {
	c.phase = c.phase.next(sessionClaimed)
	c.who = ticket.Who
	c.joinedAt = ticket.JoinedAt
	c.adoption = &adoption{}
	for _, box := range t.workers.All() {
		c.adoption.waiting = append(c.adoption.waiting, box.Worker)
	}
	t.register(c, ticket.Client)
	t.claim(c)
}

// claim tells the workers that a session is now on this connection, under a term that beats any earlier claim.
func (t *Table) claim(c *Client) {
	const (
		nodeBits  = 16
		inputBits = 20
	)
	tick := uint64(t.tick())
	c.term = max(c.term+1, tick<<nodeBits|uint64(uint16(t.config.ID)))
	// The avatar may have had inputs from another gateway, numbered that gateway's way.
	c.inputs.forwarded = max(c.inputs.forwarded, tick<<inputBits)
	c.inputs.startAfresh()
	t.workers.Broadcast(c.joinRecord().Append(t.workers.Scratch()))
}

// takeAdopted takes one worker's answer to a claim.
func (t *Table) takeAdopted(worker wire.Node, id wire.ClientID, memo *stream.Memo) {
	c := t.byID[id]
	if c == nil || c.phase != adopting {
		return
	}
	a := c.adoption
	a.waiting = slices.DeleteFunc(a.waiting, func(n wire.Node) bool { return n == worker })
	if memo.Client != 0 && a.memo.Avatar == 0 {
		a.memo = *memo
	}
}

// isAnswered reports whether every worker has answered, or is gone.
func (a *adoption) isAnswered(view *directory.View) bool {
	return !slices.ContainsFunc(a.waiting, func(n wire.Node) bool { return !view.Gone(n) })
}

// finishAdoptions welcomes the clients whose sessions have come. Finding their entities is dear, so that is done for all at once.
func (t *Table) finishAdoptions() {
	var come []*Client
	var adopted []Adopted
	for _, c := range t.clients {
		if c.phase != adopting || !c.adoption.isAnswered(t.workers.View()) {
			continue
		}
		if c.adoption.memo.Client == 0 {
			t.takeEnded(c.id, "") // no worker knew the session
			continue
		}
		come = append(come, c)
		adopted = append(adopted, Adopted{Client: c.id, Avatar: c.adoption.memo.Avatar, Feed: c.feed})
	}
	if len(come) == 0 {
		return
	}
	t.world.Reclaim(adopted)
	for _, c := range come {
		t.finishAdoption(c)
	}
}

func (t *Table) finishAdoption(c *Client) {
	memo := &c.adoption.memo
	c.adoption = nil
	c.phase = c.phase.next(adoptionDone)
	c.host = memo.Host
	if memo.Greeted {
		c.greeting = c.greeting.next(joinHookRan)
	}
	c.chosen = memo.Avatar
	if memo.Avatar != 0 {
		c.avatarDeadline = t.now + t.config.AvatarPatience
	}
	t.subscribe(c, memo.Subscriptions)
	c.setFocus(memo.Space, memo.Points)
	if !c.Away() {
		t.welcome(c, true)
	}
	if !c.greeting.isGreeted() {
		t.remember(c) // its host may not have heard from its last gateway
	}
	t.greetIfNeeded(c)
}
