package town

import "github.com/throng/throng"

// JoinParty is a command. A party is known by a number that its members agree on, and 0 leaves it.
type JoinParty struct{ Party uint32 }

// JoinParty has the player's client hold the party's other members, however crowded it is.
func (p *Player) JoinParty(_ *throng.Tick, j JoinParty) {
	p.Party = j.Party
	p.Standing.Party = uint64(j.Party)
}

// Select is a command that picks a target, or with 0 none.
type Select struct{ Target throng.ID }

// Select has the player's client hold its target.
func (p *Player) Select(_ *throng.Tick, s Select) { p.Standing.Target = s.Target }
