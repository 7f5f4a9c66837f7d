package worker

import (
	"errors"
	"fmt"

	"github.com/throng/throng/internal/game"
	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/worker/builds"
	"github.com/throng/throng/internal/worker/faults"
	"github.com/throng/throng/internal/worker/mesh"
	"github.com/throng/throng/internal/worker/roster"
)

// commands runs clients' commands, and answers each. It keeps none: a command whose target is not here, or whose handler is postponed,
// has missed, and its gateway sends it again.
type commands struct {
	events     *events
	faults     *faults.Log
	game       *Definition
	handlers   *handlers
	leavers    *leavers
	players    *players
	population *population
	roster     *roster.Roster
	runner     *runner
	world      *World

	// batchHasMissed says that a command of the present batch has missed. The rest of the batch then misses too, to keep their order.
	batchHasMissed bool
}

func (cs *commands) takeCommand(gateway *mesh.Link, m stream.Command) {
	e := cs.population.live(m.Target)
	s := cs.roster.Session(m.Client)
	if m.First {
		cs.batchHasMissed = false
	}
	if e == nil && m.Target != 0 {
		cs.batchHasMissed = true
	}

	result := stream.Result{Client: m.Client, Number: m.Number, Outcome: stream.Missed}
	switch {
	case s != nil && s.Gateway() != gateway, s == nil && m.Target == 0:
		// The client has gone on through another gateway, and later commands may have run.
		result.Outcome = stream.Refused
		result.Data = []byte("the session has moved")
	case cs.batchHasMissed:
	case gateway.Other != nil:
		result.Outcome, result.Data = cs.runTranslated(gateway.Other, e, s, m)
	default:
		result.Outcome, result.Data = cs.run(e, s, m)
	}
	if result.Outcome == stream.Missed {
		cs.batchHasMissed = true
	}
	cs.events.tell(gateway, result.Append(nil))
}

// run runs a command on an entity, or with no entity, on its client's session.
func (cs *commands) run(e *Entity, s *roster.Session, m stream.Command) (_ stream.Outcome, data []byte) {
	var result handled
	switch {
	case e == nil:
		result = cs.runOnSession(s, m.Message)
	case e.owner == m.Client || e.kind.IsOpen(m.Message):
		result = cs.handlers.handle(run{entity: e, sender: m.Client}, game.Command, m.Message)
	default:
		result.err = errors.New("the entity is not yours") // it was the client's when the command was sent
	}
	switch {
	case result.outcome == postponed:
		return stream.Missed, nil
	case result.err != nil:
		return cs.refuse(result.err)
	}
	return stream.Ran, result.reply
}

func (cs *commands) refuse(err error) (_ stream.Outcome, data []byte) {
	cs.faults.Count("command refused")
	return stream.Refused, []byte(err.Error())
}

func (cs *commands) runOnSession(s *roster.Session, data []byte) handled {
	m, value, err := cs.handlers.decode(game.Command, data)
	if err != nil {
		return handled{outcome: skipped, err: err}
	}
	handler := cs.game.codeOf(m).session
	if handler == nil {
		return handled{outcome: skipped, err: fmt.Errorf("%s is for an entity, and not for the session", m.Name)}
	}
	var reply []byte
	result := cs.runner.enter(&run{logic: m.Name, sender: s.Client}, func() {
		answer, refusal := handler(cs.world, s.Who, value)
		if cs.players.takeUnspawned(s.Client) && refusal == nil {
			refusal = errCannotSpawn
		}
		reply, err = cs.handlers.encodeReply(m, answer, refusal)
	})
	return result.with(reply, err)
}

// runTranslated is run for a gateway of another build. If only that build can run the command, the entity goes there.
func (cs *commands) runTranslated(from *builds.Other, e *Entity, s *roster.Session, m stream.Command) (_ stream.Outcome, data []byte) {
	table := from.Hears.Commands
	runsOnlyThere := e != nil && !table.Takes(m.Message, e.kind.Name) && from.Self.Commands.Takes(m.Message, e.kind.Name)
	if runsOnlyThere && cs.leavers.moveForBuild(e, from.Is) {
		return stream.Missed, nil
	}
	translation := table.Of(m.Message)
	var err error
	if m.Message, err = translation.Order(m.Message); err != nil {
		return cs.refuse(err)
	}
	result, data := cs.run(e, s, m)
	if result != stream.Ran {
		return result, data
	}
	if data, err = translation.Reply(data); err != nil {
		return stream.Unknown, []byte("the command has run, but " + err.Error())
	}
	return stream.Ran, data
}
