package bench

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/throng/throng"
	"github.com/throng/throng/internal/lab/figure"
	"github.com/throng/throng/internal/sim"
	"github.com/throng/throng/internal/store"
	"github.com/throng/throng/internal/wire"
)

// House is an auction house.
type House struct {
	throng.Entity
	Bids    throng.Map[int32, int32]
	Takings int
}

// Bidder bids for a lot on each run, while its scene is open.
type Bidder struct {
	throng.Entity
	House throng.ID
	Spent int
}

// Bid is the transaction.
type Bid struct {
	House, Bidder throng.ID
	Lot           int32
	BegunAt       int64
}

// auctionScene is one house, and bidders all over a square kilometre.
type auctionScene struct {
	*scene
	house throng.ID
	open  bool
	// begun counts the bids, and waits has how many ticks each took that has run.
	begun, failed int
	waits         []int64
	// written is the bytes of the records that the store has been given.
	written int
}

func newAuctionScene(workers, lots, bidders, interval int) (*auctionScene, error) {
	s := &auctionScene{}
	game := throng.NewGame("auction")
	throng.Register[House](game, throng.Kind{})
	throng.Register[Bidder](game, throng.Kind{UpdateInterval: interval})
	throng.OnTick(game, func(b *Bidder, t *throng.Tick) {
		if s.open {
			s.begun++
			s.fail(t.Transact(Bid{House: b.House, Bidder: b.ID(), Lot: int32(b.Rand().IntN(lots)), BegunAt: t.TickNumber()}, b.House, b.ID()))
		}
	})
	throng.OnTransaction(game, s.bid)
	throng.OnFailed(game, func(*Bidder, *throng.Tick, Bid, throng.CallFailure) { s.failed++ })
	game.OnStart(func(w *throng.World) {
		var house House
		for lot := range int32(lots) {
			house.Bids.Set(lot, 1000)
		}
		s.house = throng.Spawn(w, throng.Vec3{X: 32, Z: 32}, house)
		for range bidders {
			throng.Spawn(w, throng.Vec3{X: w.Rand().Between(0, 1000), Z: w.Rand().Between(0, 1000)}, Bidder{House: s.house})
		}
	})
	var err error
	if s.scene, err = newSceneWith(game, sim.Config{Workers: workers, Faults: s}); err != nil {
		return nil, err
	}
	s.start()
	s.run(4 * s.Settings.TickRate)
	s.open = true
	return s, s.err
}

func (s *auctionScene) bid(t *throng.Transaction, m Bid) error {
	house, errHouse := throng.Member[House](t, m.House)
	bidder, errBidder := throng.Member[Bidder](t, m.Bidder)
	if err := errors.Join(errHouse, errBidder); err != nil {
		return err
	}
	house.Bids.Set(m.Lot, house.Bids.Get(m.Lot)+1)
	house.Takings++
	bidder.Spent++
	s.waits = append(s.waits, t.TickNumber()-m.BegunAt)
	return nil
}

// Carry implements sim.Faults. The scene has none, and only counts what is written.
func (*auctionScene) Carry(_, _ *sim.Node, records []byte) (time.Duration, []byte) { return 0, records }

// Isolated implements sim.Faults.
func (*auctionScene) Isolated(*sim.Node) bool { return false }

// Write implements sim.Faults.
func (s *auctionScene) Write(_ *sim.Node, r *store.Request) (delay time.Duration, applied, answered bool) {
	s.written += len(r.Log)
	for _, segment := range r.Segments {
		s.written += len(segment.Log)
	}
	return 0, true, true
}

// close lets the last bids run, and requires that each has run once or failed.
func (s *auctionScene) close() error {
	s.open = false
	for ticks := 0; len(s.waits)+s.failed < s.begun && ticks < 12*s.Settings.TickRate; ticks++ {
		s.run(1)
	}
	var house House
	s.See(wire.EntityID(s.house)).CopyState(&house)
	if house.Takings != len(s.waits) || house.Takings+s.failed != s.begun || s.begun == 0 {
		s.fail(fmt.Errorf("of %d bids, %d ran and %d failed, and the house took %d", s.begun, len(s.waits), s.failed, house.Takings))
	}
	return s.err
}

// houseCliffs has one bidder bid on every tick, and each bid saved before the next.
func houseCliffs(repeats int) ([]Cliff, error) {
	large, errLarge := newAuctionScene(1, 100_000, 1, 1)
	small, errSmall := newAuctionScene(1, 100, 1, 1)
	if err := cmp.Or(errLarge, errSmall); err != nil {
		return nil, err
	}
	large.written = 0
	small.written = 0
	// This is long enough for the large house to be saved whole again, as it is now and then.
	const ticks = 6000
	cost := overTwin(max(1, repeats/3), func() time.Duration { return large.serverTime(ticks) }, func() time.Duration { return small.serverTime(ticks) })
	bytes := figure.Round(float64(large.written) / float64(small.written))
	return []Cliff{
		{Name: "A transaction that changes one key of 100,000", Value: cost, Limit: 3, Unit: timesTwin},
		{Name: "The bytes that it saves", Value: bytes, Limit: 3, Unit: timesTwin},
	}, cmp.Or(large.close(), small.close())
}

func auctionCliffs(int) (cliffs []Cliff, _ error) {
	for _, storeAway := range []bool{false, true} {
		s, err := newAuctionScene(4, 10_000, 1000, 60)
		if err != nil {
			return nil, err
		}
		s.StoreDown = storeAway
		s.run(12 * s.Settings.TickRate)
		if err := s.close(); err != nil {
			return nil, err
		}
		name := "1,000 transactions a second on one entity from 4 workers"
		if storeAway {
			name = "The same while the store is away"
		}
		slices.Sort(s.waits)
		wait := s.Settings.Duration(s.waits[len(s.waits)*99/100])
		cliffs = append(cliffs,
			Cliff{Name: name + ": the 99th percentile", Value: figure.Round(wait.Seconds() * 1000), Limit: 250, Unit: "ms"},
			Cliff{Name: name + ": those that fail", Value: float64(s.failed), Unit: "transactions"},
		)
	}
	return cliffs, nil
}
