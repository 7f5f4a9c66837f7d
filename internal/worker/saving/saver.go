package saving

import (
	"errors"
	"time"

	"github.com/throng/throng/internal/store"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/internal/worker/clock"
	"github.com/throng/throng/internal/worker/mesh"
)

// Entities is what a Saver needs of the worker's entities.
type Entities interface {
	// AnyChanged reports whether any entity has changed since its record was last encoded.
	AnyChanged() bool
	// EncodeChanged gives each of those entities to Saver.Encode.
	EncodeChanged()
}

// Recovery is what a Saver needs of the part that restores lost workers' entities.
type Recovery interface {
	// WantsRecovery reports whether it falls to this worker to ask the store for a recovery now.
	WantsRecovery() bool
	// TakeRecovery takes the answer, which is nil if some other worker has yet to write its checkpoint.
	TakeRecovery(membership uint64, found *store.Recovered)
}

// Layouts is what a Saver needs of the worker's catalog of layouts.
type Layouts interface {
	StoredLayouts() int
	Learn(map[uint64][]byte)
}

// Saver builds the worker's requests to the store, of which one is out at a time.
//
// A whole checkpoint is cut at the end of a tick, once in each period. To keep that tick short, an entity is encoded at its
// last run before the cut, and only those that change after that are left for the cut. Between whole checkpoints, a partial
// one is cut as soon as something is waiting to be durable. It has only sealed groups and handovers.
type Saver struct {
	clock    *clock.Clock
	mesh     *mesh.Mesh
	groups   *Groups
	entities Entities
	recovery Recovery
	layouts  Layouts

	// log is the records that have been encoded for the next whole checkpoint, and spareLog the memory of the last one.
	log, spareLog []byte
	// handovers has the latest handover of each entity, and handoverAt their indexes.
	handovers  []store.Record
	handoverAt map[wire.EntityID]int
	// next waits for the next request, and asked for the reply to the present one.
	next, asked questions

	wholeAt   wire.Tick
	wantWhole bool
	// wholesCut and wholesWritten count the whole checkpoints. damages is the store's count of its damaged rows.
	wholesCut, wholesWritten uint64
	damages                  int

	state      requestState
	request    *store.Request
	reply      store.Reply
	lastNumber uint64
}

// requestState is how far the one request has come. Each state is followed by the next, and the last by the first.
type requestState uint8

const (
	// idle has no request, so Checkpoint may cut one.
	idle requestState = iota
	// cut has a request that the driver has yet to take.
	cut
	// out has a request that the driver is repeating until it succeeds.
	out
	// answered has a reply, which TakeReply acts on in the next tick.
	answered
)

// NewSaver returns a saver with no request.
func NewSaver(gs *Groups, entities Entities, recovery Recovery, layouts Layouts) *Saver {
	return &Saver{
		clock:      gs.clock,
		mesh:       gs.mesh,
		groups:     gs,
		entities:   entities,
		recovery:   recovery,
		layouts:    layouts,
		handoverAt: map[wire.EntityID]int{},
	}
}

// WholeAt returns the tick on which the next whole checkpoint is due.
func (s *Saver) WholeAt() wire.Tick { return s.wholeAt }

// WholesCut returns how many whole checkpoints have been cut. What Encode is given goes in the next.
func (s *Saver) WholesCut() uint64 { return s.wholesCut }

// WholesWritten returns how many whole checkpoints are durable.
func (s *Saver) WholesWritten() uint64 { return s.wholesWritten }

// Damages returns how many rows of its log the store has found damaged, as of its last reply.
func (s *Saver) Damages() int { return s.damages }

// WantWhole has the next request be a whole checkpoint.
func (s *Saver) WantWhole() { s.wantWhole = true }

// Encode adds a member's record, as it is now, to the next whole checkpoint.
func (s *Saver) Encode(m Member) { s.log = m.AppendRecord(s.groups, s.log) }

// LogHandover adds to the next request the record of an entity that has been sent to another worker.
func (s *Saver) LogHandover(r store.Record) {
	if i, present := s.handoverAt[r.ID]; present {
		s.handovers[i] = r
		return
	}
	s.handoverAt[r.ID] = len(s.handovers)
	s.handovers = append(s.handovers, r)
}

// Idle reports whether everything is saved.
func (s *Saver) Idle() bool { return s.state == idle && !s.anyUnsaved() }

func (s *Saver) anyUnsaved() bool {
	return len(s.handovers)+len(s.log) > 0 || s.entities.AnyChanged() || s.groups.anyUnsaved()
}

// Checkpoint ends a tick by cutting a request, if one is called for and none is out.
func (s *Saver) Checkpoint() {
	if s.state != idle {
		return
	}
	s.takeDueQuestions()
	whole := s.wholeIsDue()
	recovers := s.recovery.WantsRecovery()
	if !whole && !s.groups.hurried && !recovers {
		return
	}

	view := s.mesh.View
	s.lastNumber++
	s.request = &store.Request{
		Worker:     s.mesh.Self,
		Number:     s.lastNumber,
		Tick:       s.clock.Tick,
		Whole:      whole,
		Membership: view.Membership,
		Seated:     s.mesh.Recovered() > 0,
		Layouts:    s.layouts.StoredLayouts(),
	}
	if whole {
		s.cutWhole()
	}
	s.request.Segments = s.groups.cut()
	s.cutHandovers()
	s.askQuestions()
	if recovers {
		s.request.Recover = &store.Members{Membership: view.Membership, Workers: view.Workers, Newest: view.Newest}
	}
	s.state = cut
}

func (s *Saver) wholeIsDue() bool {
	switch {
	case s.wantWhole:
		return true
	case s.clock.Stopping():
		return s.anyUnsaved()
	}
	return s.clock.Tick >= s.wholeAt
}

func (s *Saver) cutWhole() {
	s.groups.sealAll()
	s.entities.EncodeChanged()
	s.request.Log = s.log
	s.log = s.spareLog
	s.spareLog = nil

	s.wholesCut++
	s.wantWhole = false
	s.wholeAt = s.clock.After(s.clock.Settings.CheckpointInterval)
	if s.groups.ephemeral {
		s.wholeAt += s.clock.Ticks(time.Minute) // a checkpoint then only lets the store forget tombstones
	}
}

func (s *Saver) cutHandovers() {
	for i := range s.handovers {
		s.request.Log = s.handovers[i].Append(s.request.Log)
	}
	s.handovers = nil
	clear(s.handoverAt)
}

// Request returns the request that has been cut, once, or nil.
func (s *Saver) Request() *store.Request {
	if s.state != cut {
		return nil
	}
	s.state = out
	return s.request
}

// Reply keeps the store's reply for TakeReply.
func (s *Saver) Reply(reply store.Reply) {
	s.reply = reply
	s.state = answered
}

// TakeReply acts on the store's reply, if one has come. The functions that waited for it may run game code.
func (s *Saver) TakeReply() {
	if s.state != answered {
		return
	}
	request := s.request
	reply := s.reply
	asked := s.asked
	s.state = idle
	s.request = nil
	s.reply = store.Reply{}
	s.asked = questions{}

	s.layouts.Learn(reply.Layouts)
	s.damages = reply.Damages
	if request.Whole {
		s.wholesWritten++
		s.spareLog = request.Log[:0]
	}
	s.groups.written()
	asked.answer(&reply)
	if request.Recover != nil {
		s.recovery.TakeRecovery(request.Recover.Membership, reply.Recovered)
	}
}

// Check returns an error if the saver has lost track of its request.
func (s *Saver) Check() error {
	switch {
	case (s.state == idle) != (s.request == nil):
		return errors.New("the saver's state does not match its request")
	case s.state == idle && s.asked.count() > 0:
		return errors.New("a question waits for a reply, and no request is out")
	case len(s.handovers) != len(s.handoverAt):
		return errors.New("an entity has two handovers in one request")
	}
	return nil
}
