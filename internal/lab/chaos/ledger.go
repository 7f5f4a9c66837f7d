package chaos

import (
	"github.com/throng/throng"
)

// ledger is what the game has been promised. No crash undoes it.
type ledger struct {
	messages  []message         // by token
	lastRan   map[[2]uint64]int // by sender and target
	saved     map[throng.ID]int // the age at which each trader was last reported saved
	gifts     []*gift           // by token
	landmarks []landmark
	// audits counts the ticks on which all the gold was in sight.
	audits int
}

// message is a transient's call or a command.
type message struct {
	pair [2]uint64 // the sender and the target
	sent int64     // a tick
	ran  bool
	// excused says that the ledger does not require the message to run.
	excused bool
	refused bool
}

func newLedger() ledger {
	return ledger{lastRan: map[[2]uint64]int{}, saved: map[throng.ID]int{}}
}

func (r *run) noteSent(from uint64, to throng.ID) (token int) {
	r.messages = append(r.messages, message{pair: [2]uint64{from, uint64(to)}, sent: r.tick})
	return len(r.messages) - 1
}

func (r *run) noteRan(token int) {
	m := &r.messages[token]
	last, anyRan := r.lastRan[m.pair]
	overtaken := anyRan && last > token
	if m.ran || m.refused || overtaken {
		r.violate(Once, "message %d ran twice, after it was refused, or after the later %d: %+v", token, last, *m)
	}
	m.ran = true
	r.lastRan[m.pair] = token
}
