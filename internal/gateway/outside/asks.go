package outside

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/throng/throng/internal/gateway/outbox"
	"github.com/throng/throng/internal/stream"
)

const (
	maxWaiting = 4096
	// askAgain is how long a call waits before it is taken to have been lost in a crash.
	askAgain = 2 * time.Second
)

var errTooMany = errors.New("too many calls from outside are waiting")

// Asks is the calls from outside that wait for an answer.
type Asks struct {
	workers    *outbox.Workers
	faults     map[string]uint64
	waiting    []ask // in the order of their numbers
	lastNumber uint64
}

type ask struct {
	stream.Ask
	due  time.Duration
	done func(stream.Answer)
}

// New returns an empty list. It counts the calls that it refuses in faults.
func New(workers *outbox.Workers, faults map[string]uint64) *Asks {
	return &Asks{workers: workers, faults: faults}
}

// Add has a call sent until done has had its answer, or cancel is called.
func (a *Asks) Add(m stream.Ask, done func(stream.Answer)) (cancel func(), _ error) {
	if len(a.waiting) == maxWaiting {
		a.faults["too many outside calls"]++
		return nil, errTooMany
	}
	a.lastNumber++
	m.Number = a.lastNumber
	a.waiting = append(a.waiting, ask{Ask: m, done: done})
	return func() { a.remove(m.Number) }, nil
}

// Send sends the calls that are new, and those that have waited too long.
func (a *Asks) Send(now time.Duration) {
	if a.workers.Congested() {
		return
	}
	for i := range a.waiting {
		call := &a.waiting[i]
		if call.due > now {
			continue
		}
		worker := a.workers.Pick(call.Number)
		if to := a.workers.To(worker); to != nil {
			to.Records = call.Append(to.Records)
			call.due = now + askAgain
		}
	}
}

// Answer ends a call. It ignores the answer to one that has ended already.
func (a *Asks) Answer(m stream.Answer) {
	if done := a.remove(m.Number); done != nil {
		done(m)
	}
}

// remove takes a call off the list and returns its callback, or nil if the call was not there.
func (a *Asks) remove(number uint64) func(stream.Answer) {
	i := slices.IndexFunc(a.waiting, func(call ask) bool { return call.Number == number })
	if i < 0 {
		return nil
	}
	done := a.waiting[i].done
	a.waiting = slices.Delete(a.waiting, i, i+1)
	return done
}

// Check returns an error unless each call has a number of its own, which has been given out.
func (a *Asks) Check() error {
	var before uint64
	for i := range a.waiting {
		number := a.waiting[i].Number
		if number <= before || number > a.lastNumber {
			return fmt.Errorf("call %d follows call %d, and the last number given is %d", number, before, a.lastNumber)
		}
		before = number
	}
	return nil
}
