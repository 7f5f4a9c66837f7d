package roster

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/throng/throng/internal/store"
	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/internal/worker/clock"
	"github.com/throng/throng/internal/worker/mesh"
	"github.com/throng/throng/internal/worker/saving"
)

// newcomerTime is how long a new worker may not yet have heard from a gateway that then dies.
const newcomerTime = 10 * time.Second

// World is what a Roster needs of the worker's entities and of the game.
type World interface {
	// Rehome calls change, which changes a client's Home. It then takes the client's entities from the gateway that had them to the one that has.
	Rehome(client wire.ClientID, change func())
	// Owns reports whether a client has any entity on this worker.
	Owns(client wire.ClientID) bool
	// Owners returns the clients that have entities in the world on this worker, in no order.
	Owners() []wire.ClientID
	// Abandon puts away the entities of a client that has left, once the game's time for them is up.
	Abandon(client wire.ClientID)
	// RestoreAccount gives a client its account's entities. It reports whether there are any, and whether all of them can be read.
	RestoreAccount(who Who, records []store.Record) (anyRestored, readable bool)

	// TellAtEndOfTick sends a gateway a record after this tick's changes to entities.
	TellAtEndOfTick(gateway *mesh.Link, record []byte)

	HasJoinHook() bool
	HasLeaveHook() bool
	// RunJoinHook runs the hook for a new or a returning player, perhaps on a later tick, if the session is still wanted by then. It then calls done.
	RunJoinHook(who Who, returning bool, wanted func() bool, done func(panicked bool))
	// RunLeaveHook runs the leave hook, perhaps on a later tick, and then calls done.
	RunLeaveHook(who Who, done func())
}

// Roster is one worker's sessions.
type Roster struct {
	clock  *clock.Clock
	mesh   *mesh.Mesh
	groups *saving.Groups
	saver  *saving.Saver
	world  World

	sessions map[wire.ClientID]*Session
	// byAccount has each account's sessions, earliest first. All but the last are on their way out.
	byAccount map[string][]*Session
	// left has the clients that have left lately.
	left map[wire.ClientID]departure
	// noGateway is the link of the sessions whose gateway has gone. Nothing reads what is written to it.
	noGateway mesh.Link

	// lastClient has, for each gateway, the highest of its own clients that it has spoken of.
	lastClient map[wire.Node]wire.ClientID
	// toldOrphans has, for each other worker, the version of the roster as of which it has told of all its orphans.
	toldOrphans map[wire.Node]uint64

	spent      stream.Spent
	admissions []*admission
	clearances []clearance
	presences  presences
}

// departure is remembered until a tick. why is set if the client was kicked.
type departure struct {
	until wire.Tick
	why   string
}

// New returns a roster with no sessions.
func New(c *clock.Clock, m *mesh.Mesh, groups *saving.Groups, saver *saving.Saver, world World) *Roster {
	return &Roster{
		clock:       c,
		mesh:        m,
		groups:      groups,
		saver:       saver,
		world:       world,
		sessions:    map[wire.ClientID]*Session{},
		byAccount:   map[string][]*Session{},
		left:        map[wire.ClientID]departure{},
		lastClient:  map[wire.Node]wire.ClientID{},
		toldOrphans: map[wire.Node]uint64{},
		presences:   newPresences(),
	}
}

// BeginTick drops what was written in the last tick for clients that have no gateway.
func (r *Roster) BeginTick() { r.noGateway.Out = nil }

// Session returns a client's session, or nil.
func (r *Roster) Session(client wire.ClientID) *Session { return r.sessions[client] }

// Accounts returns the accounts that have sessions, in order.
func (r *Roster) Accounts() []string { return slices.Sorted(maps.Keys(r.byAccount)) }

// IsOnline reports whether an account has a session.
func (r *Roster) IsOnline(account string) bool { return len(r.byAccount[account]) > 0 }

// Player returns the client of an account's only session, if that session has joined. Otherwise it returns 0.
func (r *Roster) Player(account string) wire.ClientID {
	if sessions := r.byAccount[account]; len(sessions) == 1 && sessions[0].memo.Greeted {
		return sessions[0].Client
	}
	return 0
}

// Home returns the gateway that must know a client's entities, or nil.
func (r *Roster) Home(client wire.ClientID) *mesh.Link {
	if s := r.sessions[client]; s != nil {
		return r.mesh.Gateway(s.gateway.Node)
	}
	if r.leftLately(client) {
		return nil
	}
	return r.mesh.Gateway(client.Gateway())
}

func (r *Roster) leftLately(client wire.ClientID) bool {
	_, left := r.left[client]
	return left
}

// HasLeft reports whether a client's session is over. It is false for a client that this worker may yet hear of.
func (r *Roster) HasLeft(client wire.ClientID) bool {
	if r.leftLately(client) {
		return true
	}
	if r.sessions[client] != nil {
		return false
	}
	first := client.Gateway()
	hasBegun := r.mesh.View.Gone(first) || client <= r.lastClient[first]
	return hasBegun && r.mesh.KnowsAllClients() && r.knowsAllOrphans()
}

// TakeIntroduced follows a gateway's word that it has told of all its clients, of which the highest of its own is given.
func (r *Roster) TakeIntroduced(gateway *mesh.Link, last wire.ClientID) {
	gateway.TakeIntroduced()
	r.noteClient(gateway, last)
}

func (r *Roster) noteClient(gateway *mesh.Link, client wire.ClientID) {
	r.lastClient[gateway.Node] = max(r.lastClient[gateway.Node], client)
}

// TakeJoin takes a session that is new, or that has resumed.
func (r *Roster) TakeJoin(gateway *mesh.Link, m stream.Join) {
	s := r.enrol(gateway, &m)
	if s == nil {
		return
	}
	if m.Host {
		r.host(s)
		return
	}
	r.spent.Spend(&s.Identity, s.Client, r.clock.UTC)
	r.replaceEarlier(s.Account)
	// The news that the join hook has run may have been lost with the session's last gateway.
	if m.Asks && s.hosting == welcomed && s.memo.Host == r.mesh.Self {
		gateway.Out = stream.AppendJoined(gateway.Out, s.Client)
	}
}

// enrol gives a session to a gateway. If the gateway cannot have the session, enrol tells it so and returns nil.
func (r *Roster) enrol(gateway *mesh.Link, m *stream.Join) *Session {
	s := r.sessions[m.Client]
	switch {
	case r.leftLately(m.Client) || m.Asks && r.HasLeft(m.Client):
		gateway.Out = stream.AppendEnded(gateway.Out, m.Client, r.left[m.Client].why)
		return nil
	case s == nil:
		s = newSession(m)
	case s.gateway == gateway:
	case s.term >= m.Term:
		gateway.Out = stream.Moved{Client: m.Client, Term: s.term}.Append(gateway.Out)
		return nil
	default:
		s.gateway.Out = stream.Moved{Client: m.Client, Term: m.Term}.Append(s.gateway.Out)
	}
	r.move(s, gateway, m.Term)
	if m.Client.Gateway() == gateway.Node {
		r.noteClient(gateway, m.Client)
	}
	if m.Asks {
		gateway.Out = stream.AppendAdopted(gateway.Out, m.Client, &s.memo)
	}
	return s
}

func newSession(m *stream.Join) *Session {
	return &Session{Who: Who{Client: m.Client, Identity: m.Identity}, joinedAt: m.Tick}
}

// TakeMemo keeps what another gateway would need of a session.
func (r *Roster) TakeMemo(gateway *mesh.Link, m stream.Memo) {
	s := r.sessions[m.Client]
	if s == nil || s.gateway != gateway {
		return
	}
	s.memo = m
	r.replaceEarlier(s.Account)
	// The client went on through this gateway before its first gateway's word had come, and that word is now too late to count.
	if m.Host == r.mesh.Self && !m.Greeted && s.hosting == listed {
		r.host(s)
	}
}

// TakeLeave ends a session, or notes that its gateway has let go of it.
func (r *Roster) TakeLeave(gateway *mesh.Link, m stream.Leave) {
	s := r.sessions[m.Client]
	switch {
	case s != nil && s.gateway != gateway:
	case !m.Moved:
		r.end(m.Client, m.Why)
	case s != nil:
		r.orphan(s)
	}
}

// move adds a session, or gives it to another gateway.
func (r *Roster) move(s *Session, to *mesh.Link, term uint64) {
	r.world.Rehome(s.Client, func() {
		if r.sessions[s.Client] == nil && s.Account != "" {
			at, _ := slices.BinarySearchFunc(r.byAccount[s.Account], s, byJoining)
			r.byAccount[s.Account] = slices.Insert(r.byAccount[s.Account], at, s)
		}
		r.sessions[s.Client] = s
		s.gateway = to
		s.term = term
		s.replaced = false // the kick may have been lost on the way
	})
}

func (r *Roster) remove(s *Session) {
	delete(r.sessions, s.Client)
	r.byAccount[s.Account] = slices.DeleteFunc(r.byAccount[s.Account], func(other *Session) bool { return other == s })
	if len(r.byAccount[s.Account]) == 0 {
		delete(r.byAccount, s.Account)
	}
}

// end ends a client's session, which this worker may never have heard of.
func (r *Roster) end(client wire.ClientID, why string) {
	s := r.sessions[client]
	r.world.Rehome(client, func() {
		if s != nil {
			r.remove(s)
		}
		until := r.clock.After(r.clock.Settings.ResumeWindow + newcomerTime)
		r.left[client] = departure{until: until, why: cmp.Or(why, r.left[client].why)}
	})
	if s != nil && r.isOwedLeaveHook(s) {
		r.expectFarewell(client, s.Account)
	}
	r.runLeaveHooks(client)
	r.abandon(client)
}

// Dismiss puts away the entities of a client that HasLeft. A gateway that thinks otherwise must not keep the client without them.
func (r *Roster) Dismiss(client wire.ClientID) {
	if !r.leftLately(client) {
		for _, gateway := range r.mesh.Gateways {
			gateway.Out = stream.AppendEnded(gateway.Out, client, "")
		}
	}
	r.end(client, "")
}

// Kick ends a client's connection, and tells it why.
func (r *Roster) Kick(s *Session, reason string) {
	s.gateway.Out = stream.Kick{Client: s.Client, Reason: reason}.Append(s.gateway.Out)
	if r.isOrphan(s) {
		s.endsAt = r.clock.Tick
		s.kickedFor = reason
		r.mesh.Broadcast(s.asOrphan())
	}
}

// SetFocus gives a client the points that it looks from.
func (r *Roster) SetFocus(s *Session, focus stream.Focus) {
	if r.isOrphan(s) {
		s.memo.Space = focus.Space
		s.memo.Points = focus.Points
	}
	s.gateway.Out = focus.Append(s.gateway.Out)
}

// NoteTie keeps a subscription or a choice of avatar for a session that has no gateway to tell.
func (r *Roster) NoteTie(s *Session, tie stream.Tie) {
	if r.isOrphan(s) {
		s.memo.Apply(tie)
	}
}

// Sweep forgets what has expired, ends the sessions that have waited too long for a gateway, and finds the entities of clients
// whose leaving this worker never heard of. It need not run on every tick.
func (r *Roster) Sweep() {
	now := r.clock.Tick
	r.presences.forget(now)
	maps.DeleteFunc(r.left, func(_ wire.ClientID, d departure) bool { return d.until < now })
	for _, s := range r.orphans() {
		if s.endsAt <= now {
			r.end(s.Client, s.kickedFor)
		}
	}
	left := slices.DeleteFunc(r.world.Owners(), func(client wire.ClientID) bool { return !r.HasLeft(client) })
	slices.Sort(left)
	for _, client := range left {
		r.Dismiss(client)
	}
}

// Check returns an error if the roster's lists disagree, or if a session is on a gateway that is gone.
func (r *Roster) Check() error {
	withAccounts := 0
	for client, s := range r.sessions {
		switch {
		case r.leftLately(client):
			return fmt.Errorf("client %d has left, and still has a session", client)
		case !r.isOrphan(s) && !r.mesh.IsLive(s.gateway):
			return fmt.Errorf("client %d is on gateway %d, which is gone", client, s.gateway.Node)
		case s.Account == "":
		case !slices.Contains(r.byAccount[s.Account], s):
			return fmt.Errorf("client %d is not listed under its account", client)
		default:
			withAccounts++
		}
	}
	for _, sessions := range r.byAccount {
		withAccounts -= len(sessions)
		if !slices.IsSortedFunc(sessions, byJoining) {
			return fmt.Errorf("the sessions of client %d's account are out of order", sessions[0].Client)
		}
	}
	if withAccounts != 0 {
		return errors.New("an account lists a session that has ended")
	}
	return nil
}
