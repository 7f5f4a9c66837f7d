// Package faults counts and reports what a worker refuses to do. It is the one place that does so.
//
// The package owns the counts. It does not know what the faults are about, and touches no other part.
package faults

// maxReasons keeps a game that counts by a player's words from filling memory. It applies only to faults that have no listener.
const maxReasons = 256

// Listener hears of a fault, with the reason that the fault is counted under.
type Listener func(reason string, err error)

// Fault is something that was not done.
type Fault struct {
	Reason string
	Err    error
	// listener is nil if the fault is only counted.
	listener Listener
}

// Journal holds back the faults of a run of game code, since a run that is repeated makes its mistakes again.
type Journal interface {
	// Hold reports false if no game code is running. Otherwise it keeps the fault, to give it to Log.Report later or to drop it.
	Hold(Fault) bool
}

// Log is one worker's faults.
type Log struct {
	journal            Journal
	mistakes, refusals Listener
	counts             map[string]uint64
}

// New returns an empty log. The journal and both listeners may be nil.
func New(journal Journal, mistakes, refusals Listener) *Log {
	return &Log{journal: journal, mistakes: mistakes, refusals: refusals, counts: map[string]uint64{}}
}

// Refuse counts and reports a mistake of the game's, and returns the error for the game's use.
func (l *Log) Refuse(reason string, err error) error {
	l.note(Fault{Reason: reason, Err: err, listener: l.mistakes})
	return err
}

// Decline is Refuse for what can happen to a game that has no mistake, such as a client's leaving at a bad moment.
func (l *Log) Decline(reason string, err error) error {
	l.note(Fault{Reason: reason, Err: err, listener: l.refusals})
	return err
}

// Count counts a fault that nobody is told of.
func (l *Log) Count(reason string) { l.note(Fault{Reason: reason}) }

func (l *Log) note(f Fault) {
	if l.journal == nil || !l.journal.Hold(f) {
		l.Report(f)
	}
}

// RefuseNow is Refuse for a mistake that stands whatever becomes of the present run.
func (l *Log) RefuseNow(reason string, err error) {
	l.Report(Fault{Reason: reason, Err: err, listener: l.mistakes})
}

// Add counts several faults under one of the worker's own reasons, whatever becomes of the present run.
func (l *Log) Add(reason string, count uint64) { l.counts[reason] += count }

// Report counts a fault and tells its listener.
func (l *Log) Report(f Fault) {
	if f.listener != nil {
		l.counts[f.Reason]++
		f.listener(f.Reason, f.Err)
		return
	}
	if _, known := l.counts[f.Reason]; !known && len(l.counts) >= maxReasons {
		f.Reason = "other reasons"
	}
	l.counts[f.Reason]++
}

// Counts returns the faults so far, by reason. The map stays the log's.
func (l *Log) Counts() map[string]uint64 { return l.counts }
