package worker

import (
	"errors"
	"fmt"
	"maps"
	"runtime/debug"
	"slices"
	"time"

	"github.com/throng/throng/internal/wire"
)

const (
	// panicsToPause is how many times in a row an entity's Tick may panic. It is then tried once in each pauseTime.
	panicsToPause = 3
	pauseTime     = time.Minute
	// panicReportTime is how long after one report of a panic in some logic the next may come.
	panicReportTime = 10 * time.Second
	// maxPausedListed limits the list in Stats.
	maxPausedListed = 100
)

// ErrPanicked is what the sender of a command, a call or a transaction gets if its handler panics.
var ErrPanicked = errors.New("the game's code panicked")

// Panic is the report of one.
type Panic struct {
	// Site names the kind and the hook or message, such as "Hero.Sell".
	Site  string
	Cause string
	Stack []byte
	// Unreported counts those at the same site since the last report.
	Unreported int
}

func (p *Panic) Error() string {
	text := fmt.Sprintf("%v in %s: %s", ErrPanicked, p.Site, p.Cause)
	if p.Unreported > 0 {
		text += fmt.Sprintf(" (and %d more times since the last report)", p.Unreported)
	}
	return text + "\n" + string(p.Stack)
}

func (*Panic) Unwrap() error { return ErrPanicked }

// Paused is an entity whose Tick keeps panicking. Its handlers and timers still run.
type Paused struct {
	ID    wire.EntityID `json:"id,string"`
	Kind  string        `json:"kind"`
	Panic string        `json:"panic"`
}

// panics is what a worker remembers of them. There is a site for each piece of the game's code at most.
type panics struct {
	sites  map[site]*siteState
	paused map[wire.EntityID]*Entity
	// last is the cause of the latest.
	last string
}

type site struct {
	kind  *Kind
	logic string
}

type siteState struct {
	quietUntil wire.Tick
	unreported int
}

// faltering is how an entity's Tick has been panicking. It crosses seams, and is not saved, since the next start may have the cure.
type faltering struct {
	inARow      int
	pausedUntil wire.Tick
	cause       string
}

// notePanic is called while the stack is still that of the panic.
func (w *Worker) notePanic(cause any) {
	const longestCause = 1 << 10
	w.panics.last = wire.CutText(fmt.Sprint(cause), longestCause)
	at := site{logic: w.current.logic}
	name := at.logic
	if e := w.current.entity; e != nil {
		at.kind = e.kind
		name = e.kind.Name + "." + name
	}
	state := w.panics.sites[at]
	if state == nil {
		state = &siteState{quietUntil: w.tick}
		w.panics.sites[at] = state
	}
	if w.tick < state.quietUntil {
		state.unreported++
		w.Count("panic")
		return
	}
	_ = w.refuse("panic", &Panic{name, w.panics.last, debug.Stack(), state.unreported})
	*state = siteState{quietUntil: w.tick + w.ticks(panicReportTime)}
}

// noteFaltering follows a Tick that has panicked, or whose last had.
func (w *Worker) noteFaltering(e *Entity) {
	if w.current.outcome == panicked {
		w.falter(e)
		return
	}
	e.faltered = false
	e.rare.faltering = faltering{}
	delete(w.panics.paused, e.id)
}

func (w *Worker) falter(e *Entity) {
	f := &e.more().faltering
	e.faltered = true
	f.inARow++
	f.cause = w.panics.last
	if f.inARow < panicsToPause {
		return
	}
	f.pausedUntil = w.tick + w.ticks(pauseTime)
	w.panics.paused[e.id] = e
	if f.inARow == panicsToPause {
		_ = w.Decline("logic paused", e.blame(fmt.Errorf("its Tick has panicked %d times in a row, and is now tried only once a minute", panicsToPause)))
	}
}

func (e *Entity) pausedAt(tick wire.Tick) bool {
	return e.faltered && e.rare.faltering.inARow >= panicsToPause && tick < e.rare.faltering.pausedUntil
}

func (p *panics) list() (listed []Paused) {
	if len(p.paused) == 0 {
		return nil
	}
	ids := slices.Sorted(maps.Keys(p.paused))
	for _, id := range ids[:min(len(ids), maxPausedListed)] {
		e := p.paused[id]
		listed = append(listed, Paused{id, e.kind.Name, e.rare.faltering.cause})
	}
	return listed
}

func (e *Entity) appendFaltering(b []byte) []byte {
	b = wire.AppendBool(b, e.faltered)
	if !e.faltered {
		return b
	}
	f := &e.rare.faltering
	b = wire.AppendUvarints(b, uint64(f.inARow))
	b = wire.AppendVarints(b, f.pausedUntil)
	return wire.AppendBlob(b, f.cause)
}

func (w *Worker) readFaltering(r *wire.Reader, e *Entity) {
	e.faltered = r.Bool()
	if !e.faltered {
		return
	}
	e.more().faltering = faltering{int(r.Uvarint()), r.Tick(), r.Text()}
	if e.rare.faltering.inARow >= panicsToPause {
		w.panics.paused[e.id] = e
	}
}
