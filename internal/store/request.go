package store

import (
	"bytes"
	"encoding/gob"
	"fmt"

	"github.com/throng/throng/internal/wire"
)

// Request is all that a worker asks of the store at one time. It takes effect whole or not at all, and in
// the order of its fields. A worker has one request outstanding, and repeats it until it succeeds.
type Request struct {
	Worker wire.Node
	// Number rises with each new request, so that a repeat of a request that did succeed changes nothing.
	Number uint64
	Tick   wire.Tick
	// Whole says that the log now has every change that the worker made up to Tick. By then it had
	// stopped listening to all who were gone at that Membership.
	Whole      bool
	Membership uint64
	// Seated says that the worker has been part of a running world. Layouts is how many layouts the store had when it last sent them.
	Seated  bool
	Layouts int

	// Segments are the worker's own, and the segments of other workers that those depend on.
	Segments []*Segment
	// Log has the Records that no other record depends on.
	Log     []byte
	Claims  []Key
	Lookups []Lookup
	Tokens  []Token
	Recover *Members
}

// heldRecord returns a record which says that the request's worker holds an entity.
func (r *Request) heldRecord(id wire.EntityID, generation wire.Generation, data []byte) Record {
	return Record{ID: id, Generation: generation, Tick: r.Tick, Holder: r.Worker, Writer: r.Worker, Data: data}
}

// Reply answers a request.
type Reply struct {
	Claims []Claim
	Found  []Found
	// Spent says, for each token, whether the session may have it.
	Spent []bool
	// Recovered is nil if no recovery was asked for, or if some survivor has yet to write its checkpoint.
	Recovered *Recovered
	// Layouts are all that the store has, or nil if the worker has had them.
	Layouts map[uint64][]byte
	// Damages rises whenever a row of the log is found damaged, or a migration rewrites records in the log.
	Damages int
}

// answersNothing reports whether a repeat of the request could do without a saved reply.
func (r *Reply) answersNothing() bool {
	return r.Claims == nil && r.Found == nil && r.Spent == nil && r.Recovered == nil
}

// Apply carries out a request.
func (s *Store) Apply(r *Request) (reply Reply, err error) {
	err = s.update(func(t *txn) error {
		err := t.applyOnce(r, &reply)
		reply.Damages = t.world.Damages
		if r.Layouts != t.world.Layouts {
			reply.Layouts = t.layouts()
		}
		return err
	})
	return reply, err
}

func (t *txn) applyOnce(r *Request, reply *Reply) error {
	var w worker
	name := numberKey(uint64(r.Worker))
	if !t.getJSON(workersBucket, name, &w) {
		return ErrFenced
	}
	if w.Request == r.Number {
		return t.readReply(name, r, reply)
	}
	w.Request = r.Number
	w.Seated = r.Seated
	if r.Whole {
		w.Tick = r.Tick
		w.Membership = r.Membership
	}
	t.putJSON(workersBucket, name, w)
	t.world.Tick = max(t.world.Tick, r.Tick)
	*reply = t.apply(r)
	t.Delete(repliesBucket, name)
	if reply.answersNothing() {
		return nil
	}
	var saved bytes.Buffer
	err := gob.NewEncoder(&saved).Encode(reply)
	t.Put(repliesBucket, name, saved.Bytes())
	return err
}

// readReply gives the answer that a request had the first time.
func (t *txn) readReply(name string, r *Request, reply *Reply) error {
	if saved := t.Get(repliesBucket, name); saved != nil {
		if err := gob.NewDecoder(bytes.NewReader(saved)).Decode(reply); err != nil {
			return fmt.Errorf("a row of %q is damaged: %w", repliesBucket, err)
		}
	}
	if len(reply.Claims) != len(r.Claims) || len(reply.Found) != len(r.Lookups) || len(reply.Spent) != len(r.Tokens) {
		return fmt.Errorf("a row of %q is damaged: it does not answer each claim, lookup and token", repliesBucket)
	}
	return nil
}

func (t *txn) apply(r *Request) (reply Reply) {
	if linked := t.applySegments(r.Segments); len(linked) > 0 {
		t.appendLog(append(linked, r.Log...))
	} else {
		t.appendLog(r.Log)
	}
	for _, key := range r.Claims {
		reply.Claims = append(reply.Claims, t.claim(r, key))
	}
	for i := range r.Lookups {
		reply.Found = append(reply.Found, t.lookUp(r, &r.Lookups[i]))
	}
	for i := range r.Tokens {
		reply.Spent = append(reply.Spent, t.spend(&r.Tokens[i]))
	}
	if r.Recover != nil {
		reply.Recovered = t.recover(r)
	}
	return reply
}
