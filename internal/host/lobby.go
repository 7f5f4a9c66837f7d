package host

import (
	"container/list"
	"sync"
	"time"
)

// lobby holds what is not yet a client: connections, or connect tokens. When it is full the oldest goes. Refusing the newest
// would let anyone keep everyone out, by filling it and waiting.
type lobby[K comparable, V any] struct {
	size int
	// expel is called, with no lock held, for one that has been crowded out or has waited too long.
	expel func(value V, crowded bool)

	mu    sync.Mutex
	order list.List // of *guest
	byKey map[K]*list.Element
}

type guest[K, V any] struct {
	key   K
	value V
	timer *time.Timer
}

func newLobby[K comparable, V any](size int, expel func(value V, crowded bool)) *lobby[K, V] {
	return &lobby[K, V]{size: size, expel: expel, byKey: map[K]*list.Element{}}
}

// add changes nothing for one that is there.
func (l *lobby[K, V]) add(key K, value V, life time.Duration) {
	l.mu.Lock()
	if l.byKey[key] == nil {
		l.byKey[key] = l.order.PushBack(&guest[K, V]{key, value, time.AfterFunc(life, func() { l.turnOut(key, false) })})
	}
	oldest := l.order.Front().Value.(*guest[K, V]).key
	full := len(l.byKey) > l.size
	l.mu.Unlock()
	if full {
		l.turnOut(oldest, true)
	}
}

func (l *lobby[K, V]) turnOut(key K, crowded bool) {
	if value, found := l.take(key); found {
		l.expel(value, crowded)
	}
}

func (l *lobby[K, V]) take(key K) (value V, found bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	e := l.byKey[key]
	if e == nil {
		return value, false
	}
	g := l.order.Remove(e).(*guest[K, V])
	delete(l.byKey, key)
	g.timer.Stop()
	return g.value, true
}
