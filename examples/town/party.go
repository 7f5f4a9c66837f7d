package town

import (
	"fmt"

	"github.com/throng/throng"
)

const largestParty = 12

// Party has each member's client hold it and the other members, however far away they are.
type Party struct {
	throng.Entity
	Members throng.Map[throng.ID, throng.Client] `net:"all"`
}

func partyKey(number uint32) throng.Target { return throng.Key[Party](fmt.Sprint(number)) }

// JoinParty is a command. A party is known by a number that its members agree on, and 0 leaves it.
// The number is no secret, so the town's parties are open to all.
type JoinParty struct{ Party uint32 }

// Enrol is a player's call on a party. With no Client, the player leaves the party.
type Enrol struct{ Client throng.Client }

// PartyFull is the party's answer to a player for whom it has no room.
type PartyFull struct{ Party string }

func addParties(game *throng.Game) {
	throng.Register[Party](game, throng.Kind{Create: throng.Placeless})
	throng.OnCommand(game, (*Player).JoinParty)
	throng.OnCall(game, (*Party).Enrol)
	throng.OnCall(game, func(p *Player, _ *throng.Tick, full PartyFull) {
		if fmt.Sprint(p.Party) == full.Party {
			p.Party = 0
			p.Standing.Party = 0
		}
	})
}

// JoinParty leaves one party for another.
func (p *Player) JoinParty(t *throng.Tick, j JoinParty) error {
	if j.Party != p.Party { // Leaving a party of one would end it, and it would have to be made again.
		p.enrol(t, 0)
	}
	p.Party = j.Party
	p.Standing.Party = uint64(j.Party)
	p.enrol(t, p.Owner())
	return nil
}

func (p *Player) enrol(t *throng.Tick, client throng.Client) {
	if p.Party != 0 {
		_ = t.Call(partyKey(p.Party), Enrol{client})
	}
}

// Enrol adds or removes the caller.
func (p *Party) Enrol(t *throng.Tick, e Enrol) {
	member := t.Caller()
	if oldClient, found := p.Members.Lookup(member); found {
		p.Members.Delete(member)
		p.changeSubscriptions(member, oldClient, t.Unsubscribe)
	}
	switch {
	case e.Client != 0 && p.Members.Len() == largestParty:
		_ = t.Call(member, PartyFull{p.Key()})
	case e.Client != 0:
		p.changeSubscriptions(member, e.Client, t.Subscribe)
		p.Members.Set(member, e.Client)
	case p.Members.Len() == 0:
		p.Despawn()
	}
}

// changeSubscriptions subscribes or unsubscribes a member's client to the party and to the other members, and their clients to the member.
func (p *Party) changeSubscriptions(member throng.ID, client throng.Client, change func(throng.Client, throng.ID) error) {
	_ = change(client, p.ID())
	for other, othersClient := range p.Members.All() {
		_ = change(client, other)
		_ = change(othersClient, member)
	}
}
