package worker

import (
	"errors"
	"fmt"
	"maps"
	"runtime/debug"
	"slices"
	"time"

	"github.com/throng/throng/internal/game"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/internal/worker/clock"
	"github.com/throng/throng/internal/worker/faults"
	"github.com/throng/throng/internal/worker/peer"
)

const (
	// panicsToPause is how many times in a row an entity's Tick may panic. The Tick is then tried once in each pauseTime.
	panicsToPause = 3
	pauseTime     = time.Minute
	// panicReportTime is how long after one report of a panic in some logic the next report may come.
	panicReportTime = 10 * time.Second
	// maxPausedListed limits the list in Stats.
	maxPausedListed = 100
	// maxPanicText limits what is kept of the cause of a panic.
	maxPanicText = 1 << 10
)

// Panic is the report of a panic in game code.
type Panic struct {
	// Site names the kind and the hook or message, such as "Hero.Sell".
	Site  string
	Cause string
	Stack []byte
	// Unreported counts the panics at the same site since the last report.
	Unreported int
}

func (p *Panic) Error() string {
	text := fmt.Sprintf("%v in %s: %s", game.ErrPanicked, p.Site, p.Cause)
	if p.Unreported > 0 {
		text += fmt.Sprintf(" (and %d more times since the last report)", p.Unreported)
	}
	return text + "\n" + string(p.Stack)
}

func (*Panic) Unwrap() error { return game.ErrPanicked }

// Paused is an entity whose Tick keeps panicking. Its handlers and timers still run.
type Paused struct {
	ID    wire.EntityID `json:"id,string"`
	Kind  string        `json:"kind"`
	Panic string        `json:"panic"`
}

// panics reports the panics of game code without flooding the log, and pauses a Tick that keeps panicking.
// It undoes nothing; the runner does that.
type panics struct {
	clock  *clock.Clock
	faults *faults.Log

	// sites has an element for each piece of the game's code at most.
	sites  map[site]*siteState
	paused map[wire.EntityID]*Entity
	// last is the cause of the latest panic.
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

// faltering is how an entity's Tick has been panicking. It is not saved, since the next start may have the cure.
type faltering = peer.Panics

func (p *panics) setUp() {
	p.sites = map[site]*siteState{}
	p.paused = map[wire.EntityID]*Entity{}
}

// note must be called while the stack is still that of the panic.
func (p *panics) note(in *run, cause any) {
	p.last = wire.CutText(fmt.Sprint(cause), maxPanicText)
	at := site{logic: in.logic}
	name := in.logic
	if e := in.entity; e != nil {
		at.kind = e.kind
		name = e.kind.Name + "." + name
	}
	state := p.sites[at]
	if state == nil {
		state = &siteState{quietUntil: p.clock.Tick}
		p.sites[at] = state
	}
	if p.clock.Tick < state.quietUntil {
		state.unreported++
		p.faults.Count("panic")
		return
	}
	_ = p.faults.Refuse("panic", &Panic{Site: name, Cause: p.last, Stack: debug.Stack(), Unreported: state.unreported})
	*state = siteState{quietUntil: p.clock.After(panicReportTime)}
}

func (p *panics) lastCause() string { return p.last }

// tickPanicked follows an entity's Tick that has panicked.
func (p *panics) tickPanicked(e *Entity) {
	f := &e.more().faltering
	e.faltered = true
	f.InARow++
	f.Cause = p.last
	if f.InARow < panicsToPause {
		return
	}
	f.PausedUntil = p.clock.After(pauseTime)
	p.paused[e.id] = e
	if f.InARow == panicsToPause {
		err := fmt.Errorf("its Tick has panicked %d times in a row, and is now tried only once a minute", panicsToPause)
		_ = p.faults.Decline("logic paused", e.blame(err))
	}
}

// forget follows a Tick that has run to its end, or an entity's leaving this worker.
func (p *panics) forget(e *Entity) {
	if e.faltered {
		e.faltered = false
		e.rare.faltering = faltering{}
		delete(p.paused, e.id)
	}
}

// takeOver gives an entity that has arrived the panics that it had on its last worker.
func (p *panics) takeOver(e *Entity, f faltering) {
	e.faltered = true
	e.more().faltering = f
	if f.InARow >= panicsToPause {
		p.paused[e.id] = e
	}
}

func (e *Entity) isPausedAt(tick wire.Tick) bool {
	return e.faltered && e.rare.faltering.InARow >= panicsToPause && tick < e.rare.faltering.PausedUntil
}

// listPaused returns some of the entities whose Tick is paused, and counts them all.
func (p *panics) listPaused() (listed []Paused, count int) {
	if len(p.paused) == 0 {
		return nil, 0
	}
	ids := slices.Sorted(maps.Keys(p.paused))
	for _, id := range ids[:min(len(ids), maxPausedListed)] {
		e := p.paused[id]
		listed = append(listed, Paused{ID: id, Kind: e.kind.Name, Panic: e.rare.faltering.Cause})
	}
	return listed, len(ids)
}

// check requires that each entity which is listed as paused is still here, and still panicking.
func (p *panics) check() error {
	for _, e := range p.paused {
		if !e.faltered || e.life.isOver() {
			return e.blame(errors.New("it is listed as paused, and has recovered or gone"))
		}
	}
	return nil
}
