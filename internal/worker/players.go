package worker

import (
	"errors"
	"fmt"
	"slices"

	"github.com/throng/throng/geom"
	"github.com/throng/throng/internal/game"
	"github.com/throng/throng/internal/pose"
	"github.com/throng/throng/internal/store"
	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/internal/worker/clock"
	"github.com/throng/throng/internal/worker/faults"
	"github.com/throng/throng/internal/worker/mesh"
	"github.com/throng/throng/internal/worker/roster"
	"github.com/throng/throng/internal/worker/saving"
)

const (
	// maxFocuses limits the points that the game gives one client to look from.
	maxFocuses = 16
	// maxFocusMetres keeps a focus among the cells that entities can reach.
	maxFocusMetres = float64(pose.MaxSteps)
)

var errCannotSpawn = errors.New("the server could not put you in the world")

// players stands between entities and the roster. It gives entities to clients, puts them away when their clients leave, and runs
// the game's hooks for sessions. It keeps no session, and does not decide when one begins or ends. It is the roster's World.
type players struct {
	archive    *archive
	audiences  *audiences
	clock      *clock.Clock
	events     *events
	faults     *faults.Log
	game       *Definition
	groups     *saving.Groups
	inputs     *inputs
	lifecycle  *lifecycle
	population *population
	restorer   *restorer
	roster     *roster.Roster
	runner     *runner
	spaces     *spaces
	world      *World
}

// session returns a client's session for the running code, or an error.
func (p *players) session(client wire.ClientID) (*roster.Session, error) {
	if s := p.roster.Session(client); s != nil {
		return s, nil
	}
	// Clients go at any moment, so this is no mistake of the game's.
	return nil, p.faults.Decline("client gone", game.ErrNoClient)
}

func (p *players) kick(client wire.ClientID, reason string) error {
	s, err := p.session(client)
	if err != nil {
		return err
	}
	p.runner.later(func() { p.roster.Kick(s, reason) })
	return nil
}

func (p *players) setFocus(client wire.ClientID, spaceName string, points []geom.Vec3) error {
	s, err := p.session(client)
	if err != nil {
		return err
	}
	if _, err := p.spaces.needOpen(spaceName); err != nil {
		return err
	}
	isOutOfReach := func(point geom.Vec3) bool { return !(point.Length() <= maxFocusMetres) }
	if len(points) > maxFocuses || slices.ContainsFunc(points, isOutOfReach) {
		return p.faults.Refuse("bad focus", fmt.Errorf("a client may look from up to %d finite points, not from %v", maxFocuses, points))
	}
	focus := stream.Focus{Client: client, Space: spaceName, Points: slices.Clone(points)}
	p.runner.later(func() { p.roster.SetFocus(s, focus) })
	return nil
}

func (p *players) tie(m stream.Tie) error {
	s, err := p.session(m.Client)
	if err != nil {
		return err
	}
	p.runner.later(func() { p.roster.NoteTie(s, m) })
	p.events.tell(s.Gateway(), m.Append(nil))
	return nil
}

// avatar includes an entity that the running code has just spawned for the client.
func (p *players) avatar(client wire.ClientID) wire.EntityID {
	s := p.roster.Session(client)
	if s == nil {
		return 0
	}
	if s.Avatar() != 0 {
		return s.Avatar()
	}
	for _, e := range p.runner.written().spawned {
		if e.owner == client {
			return e.id
		}
	}
	return 0
}

// takeUnspawned reports whether the running code has failed to give a client an avatar. The caller must then tell the client.
func (p *players) takeUnspawned(client wire.ClientID) bool {
	j := p.runner.written()
	refused := slices.Contains(j.unspawned, client)
	j.unspawned = slices.DeleteFunc(j.unspawned, func(other wire.ClientID) bool { return other == client })
	return refused && p.avatar(client) == 0
}

// tellUnspawned kicks a client for whom a spawn has been refused, if that leaves the client with nothing.
func (p *players) tellUnspawned(client wire.ClientID) {
	if s := p.roster.Session(client); s != nil && s.Avatar() == 0 && !p.Owns(client) {
		p.roster.Kick(s, errCannotSpawn.Error())
	}
}

// Rehome implements roster.World.
func (p *players) Rehome(client wire.ClientID, change func()) {
	p.audiences.change(p.population.ownedBy(client), false, change)
}

// Owns implements roster.World.
func (p *players) Owns(client wire.ClientID) bool { return len(p.population.ownedBy(client)) > 0 }

// Owners implements roster.World.
func (p *players) Owners() []wire.ClientID { return p.population.owners() }

// RestoreAccount implements roster.World.
func (p *players) RestoreAccount(who roster.Who, records []store.Record) (anyRestored, readable bool) {
	counts := p.restorer.restoreAll(records, source{key: store.AccountKey(who.Account), shelved: true, owner: who.Client})
	return counts[revived] > 0, counts[unreadable] == 0
}

// TellAtEndOfTick implements roster.World.
func (p *players) TellAtEndOfTick(gateway *mesh.Link, record []byte) { p.events.tell(gateway, record) }

// HasJoinHook implements roster.World.
func (p *players) HasJoinHook() bool { return p.game.Join != nil }

// HasLeaveHook implements roster.World.
func (p *players) HasLeaveHook() bool { return p.game.Leave != nil }

// RunJoinHook implements roster.World.
func (p *players) RunJoinHook(who roster.Who, returning bool, wanted func() bool, done func(panicked bool)) {
	logic := "OnJoin"
	hook := p.game.Join
	if returning {
		logic = "OnReturn"
		hook = p.game.Return
	}
	code := func() {
		if hook != nil && wanted() {
			hook(p.world, who)
			p.runner.saveWithWorld()
		}
	}
	p.runner.runWorld(run{logic: logic}, code, func(result outcome) { done(result == panicked) })
}

// RunLeaveHook implements roster.World.
func (p *players) RunLeaveHook(who roster.Who, done func()) {
	code := func() {
		// A later build may have no hook.
		if p.game.Leave != nil {
			p.game.Leave(p.world, who)
		}
		p.runner.saveWithWorld()
	}
	p.runner.runWorld(run{logic: "OnLeave"}, code, func(outcome) { done() })
}
