package worker

import (
	"errors"
	"fmt"
	"slices"

	"github.com/throng/throng/geom"
	"github.com/throng/throng/internal/pose"
	"github.com/throng/throng/internal/protocol"
	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
)

const (
	// maxInputs limits a client's queued inputs. Beyond it the oldest is dropped.
	maxInputs = 2 * protocol.MaxInputs
	// maxCredit is the most ticks without input that a client may make up for later.
	maxCredit = 8
	// maxFocuses limits the points that the game gives one client to look from.
	maxFocuses = 16
	// maxFocusMetres keeps a focus among the cells that entities can reach.
	maxFocusMetres = float64(pose.MaxSteps)
)

// ErrNoClient says that a client is not connected.
var ErrNoClient = errors.New("the client is not connected")

// session is a client, as the worker knows it.
type session struct {
	id     wire.ClientID
	name   string
	link   *link
	owned  []*Entity // oldest first
	avatar *Entity

	inputs    [][]byte // oldest first; the buffers beyond its length are reused
	credit    int      // how many inputs the time passed has paid for
	lastInput wire.Tick
}

type sessions struct {
	list []*session // in order of joining
	byID map[wire.ClientID]*session
}

func (w *Worker) session(client wire.ClientID) (*session, error) {
	if s := w.sessions.byID[client]; s != nil {
		return s, nil
	}
	// Clients go at any moment, so this is counted but is no mistake of the game's.
	w.stats.Faults["client gone"]++
	return nil, ErrNoClient
}

func (w *Worker) join(l *link, m stream.Join) {
	s := &session{id: m.Client, name: m.Name, link: l, lastInput: w.tick - inputGrace - 1}
	w.sessions.list, w.sessions.byID[s.id] = append(w.sessions.list, s), s
	if w.game.Join == nil {
		l.out = stream.Focus{Client: s.id, Points: []geom.Vec3{{}}}.Append(l.out)
	} else if !w.guard(func() { w.game.Join(w, s.id, s.name) }) {
		w.kick(s, "the server could not let you in")
	}
}

func (w *Worker) leave(client wire.ClientID) {
	s := w.sessions.byID[client]
	if s == nil {
		return
	}
	delete(w.sessions.byID, client)
	w.sessions.list = slices.DeleteFunc(w.sessions.list, func(other *session) bool { return other == s })
	if w.game.Leave != nil {
		w.guard(func() { w.game.Leave(w, s.id, s.name) })
	}
	for _, e := range s.owned {
		e.Despawn()
	}
}

// Kick ends a client's connection, and tells it why.
func (w *Worker) Kick(client wire.ClientID, reason string) error {
	s, err := w.session(client)
	if err == nil {
		w.kick(s, reason)
	}
	return err
}

func (w *Worker) kick(s *session, reason string) {
	s.link.out = stream.Kick{Client: s.id, Reason: reason}.Append(s.link.out)
}

// SetFocus replaces the points that a client looks from, besides its avatar.
func (w *Worker) SetFocus(client wire.ClientID, spaceName string, points []geom.Vec3) error {
	s, err := w.session(client)
	if err != nil {
		return err
	}
	if _, err := w.openSpace(spaceName); err != nil {
		return err
	}
	if len(points) > maxFocuses || slices.ContainsFunc(points, func(p geom.Vec3) bool { return !(p.Length() <= maxFocusMetres) }) {
		return w.refuse("bad focus", fmt.Errorf("a client may look from up to %d finite points, not from %v", maxFocuses, points))
	}
	s.link.out = stream.Focus{Client: client, Space: spaceName, Points: points}.Append(s.link.out)
	return nil
}

// Avatar returns the entity that takes a client's input, or 0.
func (w *Worker) Avatar(client wire.ClientID) wire.EntityID {
	if s := w.sessions.byID[client]; s != nil && s.avatar != nil {
		return s.avatar.id
	}
	return 0
}

// chooseAvatar picks the oldest of a client's entities that handles input, or else the oldest.
func (w *Worker) chooseAvatar(s *session) {
	var id wire.EntityID
	i := slices.IndexFunc(s.owned, func(e *Entity) bool {
		return slices.ContainsFunc(w.game.tables[Input].list, func(m *message) bool { return m.handlers[e.kind.Type] != nil })
	})
	was := s.avatar
	if s.avatar = nil; len(s.owned) > 0 {
		s.avatar = s.owned[max(i, 0)]
		id = s.avatar.id
	}
	if s.avatar != was {
		s.link.out = stream.Avatar{Client: s.id, ID: id}.Append(s.link.out)
	}
}

func (w *Worker) queueInput(m stream.Input) {
	s := w.sessions.byID[m.Client]
	if s == nil || s.avatar == nil {
		return
	}
	if len(s.inputs) == maxInputs {
		w.stats.Faults["input queue full"]++
		s.popInput()
	}
	n := len(s.inputs)
	s.inputs = slices.Grow(s.inputs, 1)[:n+1]
	s.inputs[n] = append(s.inputs[n][:0], m.Message...)
}

// popInput returns the oldest input, which is valid until the next is queued.
func (s *session) popInput() []byte {
	input, last := s.inputs[0], len(s.inputs)-1
	copy(s.inputs, s.inputs[1:])
	s.inputs[last], s.inputs = input, s.inputs[:last]
	return input
}

// runInputs runs one input for each client, and a second while its queue is long and it has time in hand.
func (w *Worker) runInputs() {
	for _, s := range w.sessions.list {
		s.credit = min(s.credit+1, maxCredit)
		if len(s.inputs) > 0 {
			w.runInput(s)
		}
		if len(s.inputs) > w.settings.InputQueueTicks && s.credit > 0 {
			w.runInput(s)
		}
		// With no time in hand a long queue would never shorten, and would be felt as lag for ever.
		if len(s.inputs) > w.settings.InputQueueTicks+maxCredit {
			w.stats.Faults["input queue full"]++
			s.popInput()
		}
	}
}

func (w *Worker) runInput(s *session) {
	input, e := s.popInput(), s.avatar
	if e == nil || e.life != alive {
		return
	}
	s.credit--
	s.lastInput, e.steered = w.tick, true
	if _, err := w.deliver(e, Input, input); err != nil {
		w.stats.Faults["input refused"]++
	}
}

var errNotYours = errors.New("the entity is not yours")

func (w *Worker) runCommand(l *link, m stream.Command) {
	result := stream.Result{Client: m.Client, Number: m.Number}
	var err error
	switch e := w.Find(m.Target); {
	case e == nil:
		err = ErrGone
	case e.Owner() != m.Client:
		err = errNotYours
	default:
		result.Data, err = w.deliver(e, Command, m.Message)
	}
	if err != nil {
		w.stats.Faults["command refused"]++
		reason := err.Error()
		result.Refused, result.Data = true, []byte(reason[:min(len(reason), protocol.MaxValue)])
	}
	w.notices = append(w.notices, notice{link: l, record: result.Append(nil)})
}
