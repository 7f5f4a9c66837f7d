package bench

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/throng/throng"
	"github.com/throng/throng/client"
	"github.com/throng/throng/internal/lab/figure"
	"github.com/throng/throng/internal/sim"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/internal/worker"
)

// Remark is an event. Each entity numbers its own from 1.
type Remark struct {
	Number int
	Text   string
}

// listener requires that each entity's remarks come once and in order.
type listener struct {
	last  map[throng.ID]int
	heard int
}

func (s *scene) listen(c *client.Client) *listener {
	l := &listener{last: map[throng.ID]int{}}
	c.OnEvent = func(event client.Event) {
		var remark Remark
		s.fail(event.Decode(&remark))
		id := event.Entity.ID()
		if last := l.last[id]; last != 0 && remark.Number != last+1 {
			s.fail(fmt.Errorf("event %d of entity %d came after event %d", remark.Number, id, last))
		}
		l.last[id] = remark.Number
		l.heard++
	}
	return l
}

// Talker is a player that stands in a small group.
type Talker struct {
	throng.Entity
	Remarks int
}

// Tick emits an event.
func (p *Talker) Tick(*throng.Tick) {
	p.Remarks++
	_ = p.Emit(Remark{Number: p.Remarks})
}

// groupSize is a player and the ten others that it holds.
const groupSize = 11

// chatterScene has players in groups that are out of each other's sight.
type chatterScene struct {
	*scene
	listener *listener
}

func newChatterScene(players int) (*chatterScene, error) {
	const groupsInRow, apart = 20, 256
	s := &chatterScene{}
	game := throng.NewGame("chatter")
	throng.Register[Talker](game, throng.Kind{Axes: throng.X | throng.Z})
	throng.RegisterEvent[Remark](game)
	joined := 0
	game.OnJoin(func(w *throng.World, session throng.Session) {
		group := joined / groupSize
		at := throng.Vec3{X: float64(group%groupsInRow*apart + joined%groupSize), Z: float64(group / groupsInRow * apart)}
		throng.SpawnFor(w, session.Client, at, Talker{})
		joined++
	})
	var err error
	if s.scene, err = newScene(game); err != nil {
		return nil, err
	}
	s.start()
	s.listener = s.listen(s.join(sim.Link{}))
	for range players - 1 {
		s.joinDeaf(sim.Link{})
	}
	s.run(s.Settings.TickRate / 3)
	if held := s.Gateway.Stats().Held; held < players*(groupSize-1) || held > players*groupSize {
		s.fail(fmt.Errorf("%d players hold %d entities", players, held))
	}
	return s, s.err
}

// turn returns the processor time of a few ticks, in which the client that decodes must get all of its group's events.
func (s *chatterScene) turn() time.Duration {
	const ticks = 5
	before := s.listener.heard
	cost := s.serverTime(ticks)
	if heard := s.listener.heard - before; heard != ticks*groupSize {
		s.fail(fmt.Errorf("the client got %d events in %d ticks", heard, ticks))
	}
	return cost
}

func chatterCliff(repeats int) ([]Cliff, error) {
	many, errMany := newChatterScene(4000)
	few, errFew := newChatterScene(400)
	if err := cmp.Or(errMany, errFew); err != nil {
		return nil, err
	}
	ratio := overTwin(repeats, many.turn, few.turn)
	cliff := Cliff{Name: "Events of 4,000 players who each hold ten others, over 400", Value: ratio, Limit: 12, Unit: timesTwin}
	return []Cliff{cliff}, cmp.Or(many.err, few.err)
}

// Heckler is a far entity. It sways, changes a field and emits an event, three times a second.
type Heckler struct {
	throng.Entity
	Remarks int `net:"all"`
}

const (
	hecklers       = 1000
	remarksOfEach  = 24
	heckle         = "a remark of some thirty letters"
	hecklesASecond = 3
)

// Tick heckles, until there is no more to say.
func (h *Heckler) Tick(*throng.Tick) {
	if h.Remarks == remarksOfEach {
		return
	}
	h.Remarks++
	h.Move(throng.Vec3{X: float64(h.Remarks%2*2 - 1)})
	_ = h.Emit(Remark{Number: h.Remarks, Text: heckle})
}

// Duellist is the client's avatar, or its enemy. Its field and its events tell how old it is.
type Duellist struct {
	throng.Entity
	Age int `net:"all"`
}

// Tick changes the field and the pose, and emits an event.
func (d *Duellist) Tick(*throng.Tick) {
	d.Age++
	d.Move(throng.Vec3{Z: float64(d.Age%2*2-1) / 10})
	_ = d.Emit(Remark{Number: d.Age})
}

// floodScene is one client, whose link cannot carry the events of the far entities that it holds.
type floodScene struct {
	*scene
	client   *client.Client
	listener *listener
}

func newFloodScene() (*floodScene, error) {
	s := &floodScene{}
	game := throng.NewGame("flood")
	throng.Register[Heckler](game, throng.Kind{Axes: throng.X | throng.Z, UpdateRate: hecklesASecond})
	throng.Register[Duellist](game, throng.Kind{Axes: throng.X | throng.Z, Class: "player", Character: true})
	throng.RegisterEvent[Remark](game)
	game.OnJoin(func(w *throng.World, session throng.Session) {
		throng.SpawnFor(w, session.Client, throng.Vec3{}, Duellist{})
	})
	var err error
	if s.scene, err = newScene(game); err != nil {
		return nil, err
	}
	s.start()
	s.client = s.join(usualLink())
	s.listener = s.listen(s.client)
	s.run(s.Settings.TickRate)
	s.do(func(t *throng.Tick) {
		for n := range hecklers {
			sin, cos := math.Sincos(float64(n))
			throng.Spawn(t, throng.Vec3{X: cos, Z: sin}.Scale(float64(60+n%50)), Heckler{})
		}
	})
	s.run(2 * s.Settings.TickRate)
	return s, s.err
}

// do runs game code in a tick.
func (s *floodScene) do(hook func(*throng.Tick)) {
	s.fail(s.Step(func(w *worker.Worker) {
		w.RunWorld(func() { hook(w.World().Context.(*throng.Tick)) })
	}))
	s.observe()
}

// lag returns by how many ticks the oldest of a duellist's field, events and pose is behind on the client. One that has
// not entered is behind by its whole age.
func (s *floodScene) lag(id throng.ID) int {
	var truth, got Duellist
	s.See(wire.EntityID(id)).CopyState(&truth)
	held := s.client.Entity(id)
	if held == nil {
		return truth.Age + 1
	}
	s.fail(held.Decode(&got))
	_, posed := held.Latest()
	return max(truth.Age-got.Age, truth.Age-s.listener.last[id], int(int64(s.Tick())-posed))
}

func floodCliffs(int) ([]Cliff, error) {
	const enemies = 5
	s, err := newFloodScene()
	if err != nil {
		return nil, err
	}
	var ownLag, enemyLag int
	for range enemies {
		var enemy throng.ID
		s.do(func(t *throng.Tick) { enemy = throng.Spawn(t, throng.Vec3{X: 2}, Duellist{}) })
		for i := 0; i < s.Settings.TickRate && s.err == nil; i++ {
			ownLag = max(ownLag, s.lag(s.client.Avatar().ID()))
			enemyLag = max(enemyLag, s.lag(enemy))
			s.run(1)
		}
	}
	if s.Gateway.Stats().Faults["events starved"] == 0 {
		s.fail(errors.New("the far events have not filled the link"))
	}
	s.checkHecklers()
	millis := func(ticks int) float64 { return figure.Round(s.Settings.Duration(int64(ticks)).Seconds() * 1000) }
	return []Cliff{
		{Name: "A client's own entity, while 1,000 far ones fill its link with events", Value: millis(ownLag), Limit: 200, Unit: "ms"},
		{Name: "An enemy at 2 m, on that link", Value: millis(enemyLag), Limit: 200, Unit: "ms"},
	}, s.err
}

// checkHecklers requires that every far event arrives in the end.
func (s *floodScene) checkHecklers() {
	s.run(20 * s.Settings.TickRate)
	finished := 0
	for _, last := range s.listener.last {
		if last == remarksOfEach {
			finished++
		}
	}
	if finished != hecklers {
		s.fail(fmt.Errorf("the client has the last event of only %d far entities", finished))
	}
}
