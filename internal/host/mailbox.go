package host

import "sync"

// mailboxLimit is how many bytes may wait before their sender holds back.
const mailboxLimit = 64 << 20

// mailbox carries a stream of records from one goroutine to another. Neither ever waits for the other.
type mailbox struct {
	// posted, if set, has a value when there may be something to take.
	posted chan struct{}

	mu             sync.Mutex
	records, taken []byte
}

func (m *mailbox) post(records []byte) {
	if len(records) == 0 {
		return
	}
	m.mu.Lock()
	m.records = append(m.records, records...)
	m.mu.Unlock()
	select {
	case m.posted <- struct{}{}:
	default:
	}
}

// take returns all that has been posted, which is valid until the next take.
func (m *mailbox) take() []byte {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.records, m.taken = m.taken[:0], m.records
	return m.taken
}

func (m *mailbox) full() bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return len(m.records) >= mailboxLimit
}
