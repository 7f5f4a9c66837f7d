package bench

import (
	"cmp"
	"fmt"
	"runtime"
	"slices"
	"time"

	"github.com/throng/throng"
	"github.com/throng/throng/internal/gateway"
	"github.com/throng/throng/internal/gateway/ranking"
	"github.com/throng/throng/internal/lab/figure"
	"github.com/throng/throng/relevance"
)

// squareSide is in metres.
const squareSide = 120

// Fighter is a character that runs about the square.
type Fighter struct {
	throng.Entity
	Standing throng.Standing
	Goal     throng.Vec3
}

func inSquare(r *throng.Rand) throng.Vec3 {
	return throng.Vec3{X: r.Between(-squareSide/2, squareSide/2), Z: r.Between(-squareSide/2, squareSide/2)}
}

// Tick runs, and at each goal starts or stops fighting. One time in fifty it is then sent across the square, as a respawn would.
func (f *Fighter) Tick(t *throng.Tick) {
	arrived := f.MoveTowards(f.Goal, 5*t.Delta)
	if arrived {
		f.Goal = inSquare(f.Rand())
		f.Standing.InCombat = f.Rand().IntN(20) == 0
		if f.Rand().IntN(50) == 0 {
			f.Teleport(inSquare(f.Rand()))
		}
	}
}

// SquareOptions sizes the square benchmark. Configure changes the game's settings.
type SquareOptions struct {
	Players, Seconds int
	Configure        func(*throng.Game) error
}

// SquareResult is what a crowd of characters costs each client, and what ranking them costs the gateway.
type SquareResult struct {
	KbitPerClient    float64 `json:"kbit_per_client"`
	UpdatesPerSecond float64 `json:"updates_per_second"`
	MeanInView       float64 `json:"mean_in_view"`
	CPUMillisPerTick float64 `json:"cpu_ms_per_tick"`
	// RankedPerTick is the mean of the candidates that the gateway ranked, and BusiestTick the most over that mean.
	RankedPerTick float64 `json:"ranked_per_tick"`
	BusiestTick   float64 `json:"busiest_tick_over_mean"`

	// These time the decider alone: among the players, among eight times as many, and a full sort of the players.
	RankNanos     float64 `json:"rank_ns_per_candidate"`
	RankAt8Times  float64 `json:"rank_ns_at_8_times_over_1"`
	RankOverSort  float64 `json:"rank_over_full_sort"`
	AllocsPerRank float64 `json:"allocs_per_rank"`
	MaxErrorCm    float64 `json:"max_error_cm"`
}

// newSquare has players join in parties of five, all in one square. Two of their clients decode what they are sent.
func newSquare(players int, configure func(*throng.Game) error) (s *scene, game *throng.Game, err error) {
	game = throng.NewGame("square")
	joined := uint64(0)
	throng.Register[Fighter](game, throng.Kind{Axes: throng.X | throng.Z, Class: "player", Character: true})
	game.OnJoin(func(w *throng.World, session throng.Session) {
		fighter := Fighter{Goal: inSquare(w.Rand()), Standing: throng.Standing{Party: joined/5 + 1, InCombat: joined%20 == 0}}
		s.track(throng.SpawnFor(w, session.Client, inSquare(w.Rand()), fighter))
		joined++
	})
	if err := configure(game); err != nil {
		return nil, nil, err
	}
	s, err = newScene(game)
	if err != nil {
		return nil, nil, err
	}
	s.start()
	for range 2 {
		s.join(usualLink())
	}
	for range players - len(s.clients) {
		s.joinDeaf(usualLink())
	}
	return s, game, nil
}

// Square measures what the players in one square cost.
func Square(options SquareOptions) (r SquareResult, err error) {
	s, game, err := newSquare(options.Players, options.Configure)
	if err != nil {
		return r, err
	}
	rate := game.Settings().TickRate
	s.run(3 * rate)

	var cost meter
	var busiest uint64
	ticks := options.Seconds * rate
	held := 0
	first := s.Gateway.Stats()
	last := first
	for range ticks {
		cost.measure(func() { s.fail(s.Step()) })
		s.observe()
		now := s.Gateway.Stats()
		busiest = max(busiest, now.Ranked-last.Ranked)
		held += now.Held
		last = now
	}
	if last.Clients != options.Players {
		s.fail(fmt.Errorf("%d of %d clients are left", last.Clients, options.Players))
	}
	r.fill(&first, &last, options, ticks)
	r.MeanInView = figure.Round(float64(held) / float64(ticks*options.Players))
	r.CPUMillisPerTick = figure.Round(cost.cpu.Seconds() * 1000 / float64(ticks))
	r.BusiestTick = figure.Round(float64(busiest) / r.RankedPerTick)
	r.timeRanking(game, options.Players)
	r.MaxErrorCm, err = s.verdict()
	return r, err
}

func (r *SquareResult) fill(first, last *gateway.Stats, options SquareOptions, ticks int) {
	clientSeconds := float64(options.Seconds * options.Players)
	r.KbitPerClient = kbit(last.Bytes-first.Bytes, clientSeconds)
	r.UpdatesPerSecond = figure.Round(float64(last.Updates-first.Updates) / clientSeconds)
	r.RankedPerTick = figure.Round(float64(last.Ranked-first.Ranked) / float64(ticks))
}

func (r *SquareResult) timeRanking(game *throng.Game, players int) {
	const (
		turns   = 9
		viewers = 32
	)
	d := ranking.NewDecider(game.Settings().Interest, game.Settings().Observer, []relevance.Class{{Name: "player", Character: true}})
	// Each viewer has its own candidates, or the processor would learn the branches.
	random := throng.Rand(1)
	all := make([]ranking.Candidate, 8*players*viewers)
	for i := range all {
		all[i] = ranking.Candidate{
			ID: uint64(i + 1), Distance: inSquare(&random).Length(), Range: game.Settings().Interest.Range, InCombat: random.IntN(20) == 0,
		}
	}
	var allocs uint64
	viewer := &ranking.Viewer{}
	scratch := make([]ranking.Candidate, 8*players)
	nanos := func(size int, work func([]ranking.Candidate)) float64 {
		var m meter
		m.measure(func() {
			for start := 0; start < len(all); start += size {
				copy(scratch, all[start:start+size])
				work(scratch[:size])
			}
		})
		allocs += m.allocs
		return float64(m.cpu/time.Nanosecond) / float64(len(all))
	}
	decide := func(candidates []ranking.Candidate) { d.Decide(viewer, candidates) }
	sort := func(candidates []ranking.Candidate) {
		slices.SortFunc(candidates, func(a, b ranking.Candidate) int { return cmp.Compare(b.Score, a.Score) })
	}
	d.Decide(viewer, all) // which grows its buffers, and gives the sort its scores
	runtime.GC()
	var one, eight, sorted []float64
	for range turns {
		one = append(one, nanos(players, decide))
		eight = append(eight, nanos(8*players, decide))
		sorted = append(sorted, nanos(players, sort))
	}
	r.RankNanos = figure.RoundedMedian(one)
	r.RankAt8Times = figure.Ratio(eight, one)
	r.RankOverSort = figure.Ratio(one, sorted)
	r.AllocsPerRank = figure.Round(float64(allocs) / (turns * 9 * viewers))
}
