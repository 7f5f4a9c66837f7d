package chaos

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/throng/throng"
	"github.com/throng/throng/ability"
	"github.com/throng/throng/client"
	"github.com/throng/throng/internal/connection"
	"github.com/throng/throng/internal/sim"
	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/internal/worker"
)

// player is a real client that comes and goes, and checks what it is sent.
type player struct {
	*run
	account string
	client  *client.Client
	end     *sim.End
	held    map[throng.ID]shout // the last shout from each entity that the client holds
	tales   map[throng.ID]int
	bids    int // the commands that have no result yet
}

type shout struct {
	n    int
	tick int64
}

func (p *player) connect() {
	link := sim.Link{Delay: 30 * time.Millisecond, Jitter: 40 * time.Millisecond, Loss: 0.2 * p.random.Float64(), Duplicate: 0.05, Reorder: 0.05}
	end, err := p.world.Connect(stream.Identity{Name: p.account, Account: p.account}, link)
	if err != nil {
		return // the world is not ready
	}
	c := client.New(end)
	held := map[throng.ID]shout{}
	p.client = c
	p.end = end
	p.held = held
	p.bids = 0
	p.tales = map[throng.ID]int{}
	c.OnChunk = p.hear
	expect := func(e *client.Entity, want bool, what string) {
		if _, isHeld := held[e.ID()]; isHeld != want {
			p.violate(Order, "%s of entity %d came while held was %v", what, e.ID(), isHeld)
		}
	}
	c.OnEnter = func(e *client.Entity) {
		expect(e, false, "an enter")
		held[e.ID()] = shout{}
	}
	c.OnMove = func(e *client.Entity) { expect(e, true, "a move") }
	c.OnLeave = func(e *client.Entity) {
		expect(e, true, "a leave")
		delete(held, e.ID())
	}
	c.OnEvent = func(event client.Event) {
		var s Shout
		expect(event.Entity, true, "an event")
		if event.Name == "Chime" {
			return
		}
		last := held[event.Entity.ID()]
		err := event.Decode(&s)
		outOfOrder := last.n != 0 && s.N != last.n+1
		// A crash loses some shouts and undoes others, though the news of it may be slow in coming.
		if err != nil || outOfOrder && p.lastCrash() < last.tick-4*tickRate {
			p.violate(Order, "entity %d's event %d came after %d", event.Entity.ID(), s.N, last.n)
		}
		held[event.Entity.ID()] = shout{n: s.N, tick: p.tick}
	}
	client.Predict(c, predictStep)
	ability.Observe(c).OnError = func(err error) { p.violate(Order, "%v", err) }
	end.Tap = p.newTap()
	c.SetRedial(func() client.Transport {
		p.end = p.end.Redial()
		p.end.Tap = p.newTap()
		return p.end
	})
}

func (p *player) newTap() func([]byte) bool {
	const bytesPerTick = kbitLimit * 1000 / 8 / tickRate
	allowed := 3 * connection.MaxPacket
	then := p.tick
	return func(packet []byte) bool {
		_, _ = p.digest.Write(packet)
		earned := int(p.tick-then) * bytesPerTick
		allowed = min(3*connection.MaxPacket, allowed+earned)
		allowed -= len(packet)
		then = p.tick
		if allowed < 0 || len(packet) > connection.MaxPacket {
			p.violate(Bounds, "a packet of %d bytes leaves the budget at %d", len(packet), allowed)
		}
		for _, other := range p.players {
			if bytes.Contains(packet, []byte("secret")) || other != p && bytes.Contains(packet, []byte(purseOf(other.account))) {
				p.violate(Secrecy, "%q was sent a field that is not for it", p.account)
			}
		}
		return true
	}
}

func (p *player) play() {
	if p.client != nil && p.stormy() && p.random.IntN(8*tickRate) == 0 {
		// Half of the time the player comes back before the server knows that it went.
		if p.random.IntN(2) == 0 {
			_ = p.client.Close()
		}
		p.client = nil
	}
	if p.client != nil && p.stormy() && p.random.IntN(8*tickRate) == 0 {
		p.client.Reconnect()
	}
	if p.client == nil {
		p.connect()
		if p.client == nil {
			return
		}
	}
	if !p.stormy() {
		p.end.Link.Loss = 0.02
	}
	avatar := p.client.Avatar()
	if p.still() {
		_ = p.client.SetInput(nil)
	} else if avatar != nil && !p.client.Reconnecting() {
		p.bid(avatar.ID())
		if p.random.IntN(8) == 0 {
			p.shoot(avatar)
		}
		if p.random.IntN(2*tickRate) == 0 {
			_ = p.client.Command(avatar.ID(), Survey{}, nil)
		}
		if p.random.IntN(tickRate) == 0 {
			x := 40*p.random.Float32() - 20
			z := 40*p.random.Float32() - 20
			_ = p.client.SetInput(Steer{X: x, Z: z})
		}
	}
	err := p.client.Update(p.world.Now())
	switch {
	case errors.Is(err, client.ErrProtocol):
		p.violate(Order, "%v", err)
	case err != nil:
		p.client = nil
	default:
		p.checkRiders()
	}
}

// bid sends a numbered command on every tick.
func (p *player) bid(avatar throng.ID) {
	c := p.client
	token := p.noteSent(uint64(p.client.ID()), 0)
	p.messages[token].excused = true // checkEnd sees to the commands of a client that is still there
	p.bids++
	done := func(_ client.Payload, err error) {
		m := &p.messages[token]
		_, m.refused = errors.AsType[*client.RefusedError](err)
		if err == nil && !m.ran || m.refused && m.ran {
			p.violate(Once, "command %d has the result %v, and ran is %v", token, err, m.ran)
		}
		if c == p.client {
			p.bids--
		}
	}
	// Only a gateway of the patch has a wish.
	if token%30 == 1 {
		if err := c.Command(avatar, Wish{token}, done); err == nil {
			return
		}
	}
	_ = c.Command(avatar, Bid{token}, done)
}

func (p *player) checkEnd(all map[wire.EntityID]*worker.Entity) {
	if p.client == nil || p.client.Avatar() == nil || all[wire.EntityID(p.client.Avatar().ID())] == nil {
		p.violate(Convergence, "%q has no avatar", p.account)
		return
	}
	if p.bids != 0 {
		p.violate(Once, "%d of %q's commands have no result", p.bids, p.account)
	}
	me := all[wire.EntityID(p.client.Avatar().ID())]
	held := 0
	own := 0
	for _, id := range slices.Sorted(maps.Keys(all)) {
		server := all[id]
		e := p.client.Entity(throng.ID(id))
		if server.Owner() == me.Owner() {
			own++
		}
		if e != nil {
			held++
			p.compare(e, server)
		}
	}
	p.checkHeld(all, me)
	if held != p.client.Len() || own != 1 {
		p.violate(Convergence, "%q holds %d entities that are gone, and owns %d", p.account, p.client.Len()-held, own)
	}
}

func (p *player) compare(e *client.Entity, server *worker.Entity) {
	// A rider has the rounding of each of its mounts too.
	tolerance := 0.01
	for m := e.Mount(); m != nil; m = m.Mount() {
		tolerance += 0.025
	}
	p.checkMount(e, server)
	if off := e.Pose().Position.Distance(server.Position()); off > tolerance {
		p.violate(Convergence, "%q draws entity %d %.2f m from where it is", p.account, e.ID(), off)
	}
	if e.Kind() != "Trader" {
		return
	}
	var got, want Trader
	server.CopyState(&want)
	show := func(x *Trader) string {
		return fmt.Sprint(x.Gold, x.Age, x.Mood, x.Tale.Length, maps.Collect(x.Marks.All()), &x.Diary)
	}
	err := e.Decode(&got)
	got.Tale.Length = p.tales[e.ID()]
	if err != nil || show(&got) != show(&want) {
		p.violate(Convergence, "%q has entity %d as %s, not %s", p.account, e.ID(), show(&got), show(&want))
	}
}
