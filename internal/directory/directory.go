package directory

import (
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/throng/throng/internal/wire"
)

// Directory is what a node needs of the directory. Times are durations since any fixed moment.
type Directory interface {
	// AddWorker and AddGateway admit a node, whose number must be higher than any before it.
	AddWorker(now time.Duration, n wire.Node)
	AddGateway(n wire.Node)
	// Renew extends a worker's lease, and reports what its cells have cost since it last did.
	// After ErrExpired, or once its lease has run out, a worker must never run again.
	Renew(now time.Duration, n wire.Node, costs []Cost) error
	// View returns the present view.
	View() *View
}

// ErrExpired says that a worker has been given up.
var ErrExpired = errors.New("the worker's lease has expired")

// Memory is a Directory for the nodes of one process. It is safe for concurrent use.
type Memory struct {
	lease time.Duration

	mu      sync.Mutex
	view    *View
	renewed map[wire.Node]time.Duration
	placer  placer
}

// NewMemory returns an empty directory. With a lease of 0, no worker is ever given up.
func NewMemory(lease time.Duration) *Memory {
	return &Memory{lease: lease, view: &View{}, renewed: map[wire.Node]time.Duration{}, placer: placer{costs: map[wire.Node][]Cost{}}}
}

// View implements Directory.
func (m *Memory) View() *View {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.view
}

func (m *Memory) change() *View {
	next := *m.view
	next.Version++
	next.Workers, next.Gateways = slices.Clone(next.Workers), slices.Clone(next.Gateways)
	m.view = &next
	return m.view
}

// AddGateway implements Directory.
func (m *Memory) AddGateway(n wire.Node) {
	m.mu.Lock()
	defer m.mu.Unlock()
	v := m.change()
	v.Gateways, v.Newest = append(v.Gateways, n), n
}

// AddWorker implements Directory. A worker that joins others gets its cells at a later Update.
func (m *Memory) AddWorker(now time.Duration, n wire.Node) {
	m.mu.Lock()
	defer m.mu.Unlock()
	v := m.change()
	if v.Workers, v.Newest, v.Membership = append(v.Workers, n), n, v.Version; len(v.Workers) == 1 {
		v.Stretches = []Stretch{{Owner: n}}
	}
	m.renewed[n] = now
}

// Renew implements Directory.
func (m *Memory) Renew(now time.Duration, n wire.Node, costs []Cost) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if last, live := m.renewed[n]; !live || m.lease > 0 && now-last >= m.lease {
		return ErrExpired
	}
	m.renewed[n], m.placer.costs[n] = now, costs
	return nil
}

// Update gives up the workers whose leases have run out, and moves cells if that is called for.
func (m *Memory) Update(now time.Duration) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, n := range m.view.Workers {
		if m.lease > 0 && now-m.renewed[n] >= m.lease {
			v := m.change()
			v.Workers = slices.DeleteFunc(v.Workers, func(other wire.Node) bool { return other == n })
			v.Membership, v.Stretches = v.Version, without(v.Stretches, n, v.Workers)
			delete(m.renewed, n)
			delete(m.placer.costs, n)
		}
	}
	if stretches := m.placer.plan(now, m.view); stretches != nil {
		m.change().Stretches = stretches
	}
}
