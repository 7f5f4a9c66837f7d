package front

import (
	"container/list"
	"sync"
	"time"
)

// pending holds what is not yet a client: connections, or connect tokens. When it is full, the oldest entry goes. Refusing
// the newest would let anyone keep everyone out, by filling it and waiting.
type pending[K comparable, V any] struct {
	limit int
	// expelled is called, with no lock held, for an entry that has been crowded out or has waited too long.
	expelled func(value V, crowded bool)

	mu    sync.Mutex
	order list.List // of *pendingEntry
	byKey map[K]*list.Element
}

type pendingEntry[K, V any] struct {
	key   K
	value V
	timer *time.Timer
}

func newPending[K comparable, V any](limit int, expelled func(value V, crowded bool)) *pending[K, V] {
	return &pending[K, V]{limit: limit, expelled: expelled, byKey: map[K]*list.Element{}}
}

// add adds an entry that is expelled after its life. It changes nothing for a key that is already there.
func (p *pending[K, V]) add(key K, value V, life time.Duration) {
	p.mu.Lock()
	if p.byKey[key] == nil {
		timer := time.AfterFunc(life, func() { p.expel(key, false) })
		p.byKey[key] = p.order.PushBack(&pendingEntry[K, V]{key: key, value: value, timer: timer})
	}
	oldest := p.order.Front().Value.(*pendingEntry[K, V]).key
	full := len(p.byKey) > p.limit
	p.mu.Unlock()
	if full {
		p.expel(oldest, true)
	}
}

func (p *pending[K, V]) expel(key K, crowded bool) {
	if value, found := p.take(key); found {
		p.expelled(value, crowded)
	}
}

// take removes an entry without expelling it.
func (p *pending[K, V]) take(key K) (value V, found bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	e := p.byKey[key]
	if e == nil {
		return value, false
	}
	entry := p.order.Remove(e).(*pendingEntry[K, V])
	delete(p.byKey, key)
	entry.timer.Stop()
	return entry.value, true
}
