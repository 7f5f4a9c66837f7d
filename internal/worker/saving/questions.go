package saving

import (
	"slices"

	"github.com/throng/throng/internal/store"
	"github.com/throng/throng/internal/wire"
)

// RetryTicks is how long to wait before asking again for something that is busy.
const RetryTicks = 6

// questions are what waits for one request's reply.
type questions struct {
	onDurable []func()
	claims    []claim
	lookups   []Lookup
	spends    []spend
}

type claim struct {
	key  store.Key
	at   wire.Tick
	then func(store.Claim)
}

// Lookup is a question about an entity, a key or an account.
type Lookup struct {
	store.Lookup
	// At is the first tick on which it may be asked.
	At wire.Tick
	// Wanted may be nil. If it reports false when the question is about to be asked, the question is dropped.
	Wanted func() bool
	Then   func(store.Found)
}

type spend struct {
	token store.Token
	then  func(allowed bool)
}

// Claim asks for the entities that are put away under a key, from a tick on.
func (s *Saver) Claim(key store.Key, at wire.Tick, then func(store.Claim)) {
	s.next.claims = append(s.next.claims, claim{key: key, at: at, then: then})
}

// LookUp asks a question.
func (s *Saver) LookUp(l Lookup) { s.next.lookups = append(s.next.lookups, l) }

// Spend asks whether a session may have a one-use token.
func (s *Saver) Spend(token store.Token, then func(allowed bool)) {
	s.next.spends = append(s.next.spends, spend{token: token, then: then})
	s.groups.Hurry()
}

// WhenDurable runs a function once the world's group, as it is at the end of this tick, has been saved.
func (s *Saver) WhenDurable(do func()) {
	s.next.onDurable = append(s.next.onDurable, do)
	s.groups.Hurry()
}

// takeDueQuestions moves the claims and lookups that are due to the coming request.
func (s *Saver) takeDueQuestions() {
	// While a lost worker is not yet fenced, its claims would look as if they still stood.
	if !s.mesh.IsRecovered() || s.clock.Stopping() {
		return
	}
	now := s.clock.Tick
	for _, c := range s.next.claims {
		if c.at <= now {
			s.asked.claims = append(s.asked.claims, c)
		}
	}
	for _, l := range s.next.lookups {
		if l.At <= now && (l.Wanted == nil || l.Wanted()) {
			s.asked.lookups = append(s.asked.lookups, l)
		}
	}
	s.next.claims = slices.DeleteFunc(s.next.claims, func(c claim) bool { return c.at <= now })
	s.next.lookups = slices.DeleteFunc(s.next.lookups, func(l Lookup) bool { return l.At <= now })
	if s.asked.count() > 0 {
		s.groups.Hurry()
	}
}

// askQuestions puts in the request all that is to wait for its reply.
func (s *Saver) askQuestions() {
	s.asked.onDurable = s.next.onDurable
	s.asked.spends = s.next.spends
	s.next.onDurable = nil
	s.next.spends = nil
	for _, c := range s.asked.claims {
		s.request.Claims = append(s.request.Claims, c.key)
	}
	for _, l := range s.asked.lookups {
		s.request.Lookups = append(s.request.Lookups, l.Lookup)
	}
	for _, spend := range s.asked.spends {
		s.request.Tokens = append(s.request.Tokens, spend.token)
	}
}

func (q *questions) count() int {
	return len(q.onDurable) + len(q.claims) + len(q.lookups) + len(q.spends)
}

func (q *questions) answer(reply *store.Reply) {
	for _, do := range q.onDurable {
		do()
	}
	for i, c := range q.claims {
		c.then(reply.Claims[i])
	}
	for i, l := range q.lookups {
		l.Then(reply.Found[i])
	}
	for i, spend := range q.spends {
		spend.then(reply.Spent[i])
	}
}
