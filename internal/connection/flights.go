package connection

import "time"

// flight is one sent packet.
type flight struct {
	seq     Seq
	sent    time.Duration
	size    int
	asked   bool // the packet asked for an acknowledgement
	waiting bool // the packet asked, and has no verdict yet
}

// flights follows the sent packets, and from them the round trip.
type flights struct {
	ring         [Window]flight
	oldest, next Seq // every packet before oldest has its verdict
	acked        Seq // the highest packet that has been acknowledged
	verdicts     []Verdict

	roundTrip, deviation time.Duration
	measured             bool
}

func newFlights() flights {
	return flights{acked: -1, roundTrip: 200 * time.Millisecond, deviation: 50 * time.Millisecond}
}

func (fs *flights) at(seq Seq) *flight { return &fs.ring[seq%Window] }

func (fs *flights) full() bool { return fs.next-fs.oldest >= Window }

func (fs *flights) add(now time.Duration, size int, asked bool) {
	*fs.at(fs.next) = flight{seq: fs.next, sent: now, size: size, asked: asked, waiting: asked}
	fs.next++
	fs.trim()
}

func (fs *flights) noteVerdict(f *flight, arrived bool) {
	f.waiting = false
	fs.verdicts = append(fs.verdicts, Verdict{Seq: f.seq, Arrived: arrived})
	fs.trim()
}

func (fs *flights) trim() {
	for fs.oldest < fs.next && !fs.at(fs.oldest).waiting {
		fs.oldest++
	}
}

// measure takes the round trip from the newest packet that an acknowledgement names. It counts even
// after that packet was given up, or a round trip longer than the timeout could never be learned.
func (fs *flights) measure(now time.Duration, seq Seq) (sample time.Duration, ok bool) {
	if seq <= fs.acked {
		return 0, false
	}
	fs.acked = seq
	f := fs.at(seq)
	if f.seq != seq || !f.asked {
		return 0, false
	}
	sample = now - f.sent
	if !fs.measured {
		fs.roundTrip = sample
		fs.deviation = sample / 4
		fs.measured = true
	}
	fs.deviation += ((sample - fs.roundTrip).Abs() - fs.deviation) / 4
	fs.roundTrip += (sample - fs.roundTrip) / 8
	return sample, true
}

// overdue returns the oldest packet that should be taken as lost, or nil. A packet is given up soon once a later
// packet has arrived. If none has, the other end may only be slow to answer, so the wait is longer.
func (fs *flights) overdue(now time.Duration) *flight {
	const (
		slowAnswer  = 100 * time.Millisecond
		longestWait = 3 * time.Second
	)
	if fs.oldest == fs.next {
		return nil
	}
	f := fs.at(fs.oldest)
	patience := fs.roundTrip + 4*fs.deviation
	if f.seq > fs.acked {
		patience += slowAnswer
	}
	if now-f.sent <= min(patience, longestWait) {
		return nil
	}
	return f
}
