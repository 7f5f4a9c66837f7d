package directory

import (
	"sync"
	"time"

	"github.com/throng/throng/internal/wire"
)

// Memory is the directory of the nodes in one process. It is safe for concurrent use.
type Memory struct {
	lease time.Duration
	now   func() time.Duration

	mu      sync.Mutex
	board   Board
	renewed map[wire.Node]time.Duration
}

// NewMemory returns an empty directory. With a lease of 0, no node is ever given up. now gives the time since any fixed moment.
func NewMemory(lease time.Duration, now func() time.Duration) *Memory {
	return &Memory{lease: lease, now: now, board: Board{View: &View{}}, renewed: map[wire.Node]time.Duration{}}
}

// View returns the present view.
func (m *Memory) View() *View {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.board.View
}

// Join admits a node, whose number must be higher than any before it. Each Report renews the node's lease.
func (m *Memory) Join(member Member) Seat {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.board.Admit(member)
	m.renewed[member.Node] = m.now()
	return memorySeat{Memory: m, node: member.Node}
}

// Update gives up the nodes whose leases have run out, and moves cells if that is called for.
func (m *Memory) Update() {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, member := range m.board.View.Members {
		if m.expired(member.Node) {
			m.remove(member.Node)
		}
	}
	m.board.Place(m.now())
}

func (m *Memory) expired(n wire.Node) bool {
	last, live := m.renewed[n]
	return !live || m.lease > 0 && m.now()-last >= m.lease
}

func (m *Memory) remove(n wire.Node) {
	m.board.Remove(n)
	delete(m.renewed, n)
}

type memorySeat struct {
	*Memory
	node wire.Node
}

func (s memorySeat) Check() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.expired(s.node) {
		return ErrExpired
	}
	return nil
}

func (s memorySeat) Report(costs []Cost) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.expired(s.node) {
		s.renewed[s.node] = s.now()
		s.board.Report(s.node, costs)
	}
}

func (s memorySeat) Drain() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.board.Drain(s.node)
}

func (s memorySeat) Leave() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.remove(s.node)
}
