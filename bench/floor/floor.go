// Package floor measures how little the crowd and plaza benchmarks can cost when every pair of client and
// entity is handled on its own. It has no sockets, loss, budgets, fields or events, so a real server
// can approach its figures but hardly beat them.
//
// Each update is the difference from where the client would have guessed the entity to be, given
// the last update it acknowledged. That is the same for all clients who share the baseline, so it is
// encoded once and then only copied. One client decodes everything, to prove that the bytes suffice.
package floor

import (
	"fmt"
	"math"
	"math/rand/v2"
	"time"

	"github.com/throng/throng/internal/lab/cputime"
)

const (
	history     = 256 // ticks of poses kept
	ackDelays   = 4   // clients acknowledge 2 to 5 ticks late
	headerBytes = 6   // per packet: sequence, acknowledgement, tick
)

// pose is x, z in centimetres, yaw in 1/1024 turns, and velocity in 1/16 cm a tick.
type pose [5]int32

func (p pose) guess(age int) pose {
	p[0] += p[3] * int32(age) / 16
	p[1] += p[4] * int32(age) / 16
	return p
}

type walker struct {
	x, z         float64
	homeX, homeZ float64
	toX, toZ     float64
	speed, roam  float64
	every        int // ticks between steps
	// divisors has the send divisor within near, within far, and beyond far.
	divisors  [3]int
	near, far float64
}

func (w *walker) step(r *rand.Rand, dt float64) pose {
	dx := w.toX - w.x
	dz := w.toZ - w.z
	left := math.Sqrt(dx*dx + dz*dz)
	if left <= w.speed*dt*float64(w.every) {
		w.toX = w.homeX + (2*r.Float64()-1)*w.roam
		w.toZ = w.homeZ + (2*r.Float64()-1)*w.roam
		dx = w.toX - w.x
		dz = w.toZ - w.z
		left = math.Sqrt(dx*dx + dz*dz)
	}
	vx := dx / left * w.speed * dt
	vz := dz / left * w.speed * dt
	w.x += vx * float64(w.every)
	w.z += vz * float64(w.every)
	round := func(v float64) int32 { return int32(math.Round(v)) }
	return pose{round(w.x * 100), round(w.z * 100), round(math.Atan2(dx, dz) * 512 / math.Pi), round(vx * 1600), round(vz * 1600)}
}

// held is an entity in a client's view.
type held struct {
	entity, divisor int32
	entered, sent   int32 // ticks
}

type client struct {
	view     []held
	ackDelay int32
}

// Result is what one run measured.
type Result struct {
	CPUMillisPerTick, NanosPerPair, KbitPerClient, UpdatesPerSecond, MeanInView float64
}

// Plaza runs the scene in which everyone sees everyone.
func Plaza(players int) (Result, error) { return run(true, players) }

// Crowd runs the scene of one client in a town.
func Crowd() (Result, error) { return run(false, 1) }

func plazaWalkers(r *rand.Rand, players int) (walkers []walker) {
	for range players {
		x := r.Float64()*200 - 100
		z := r.Float64()*200 - 100
		walkers = append(walkers, walker{x: x, z: z, toX: x, toZ: z, speed: 5, roam: 100, every: 1, divisors: [3]int{1, 1, 1}})
	}
	return walkers
}

func crowdWalkers(r *rand.Rand) []walker {
	walkers := []walker{{x: 40, homeX: 40, toX: 40, speed: 5, roam: 5, every: 1, divisors: [3]int{1, 4, 12}, near: 30, far: 80}}
	for i := range 1200 {
		distance := 110 * math.Sqrt(r.Float64())
		angle := r.Float64() * 2 * math.Pi
		x := distance * math.Cos(angle)
		z := distance * math.Sin(angle)
		w := walker{
			x: x, z: z, homeX: x, homeZ: z, toX: x, toZ: z,
			speed: 1.4, roam: 5, every: 60,
			divisors: [3]int{30, 0, 0}, near: 25, far: 60,
		}
		if i < 200 {
			w.every = 6
			w.divisors = [3]int{1, 30, 120}
		}
		walkers = append(walkers, w)
	}
	return walkers
}

// run plays one of the two scenes, and measures the ticks that follow the warm-up.
func run(plaza bool, players int) (_ Result, err error) {
	r := rand.New(rand.NewPCG(1, 2))
	rate := 30
	sight := 100.0
	warmUpSeconds := 2
	seconds := 5
	var walkers []walker
	clients := make([]client, players)
	if plaza {
		walkers = plazaWalkers(r, players)
	} else {
		rate = 60
		sight = 120
		warmUpSeconds = 5
		seconds = 30
		clients = clients[:1]
		walkers = crowdWalkers(r)
	}
	for i := range clients {
		clients[i].ackDelay = int32(2 + i%ackDelays)
	}

	var poses, decoded [history][]pose
	for i := range poses {
		poses[i] = make([]pose, len(walkers))
		decoded[i] = make([]pose, len(walkers))
	}
	shared := make([]code, ackDelays*len(walkers))
	var packet, one bitString
	check := func(at *int, entity, since, tick int32) {
		packet.getSigned(at)
		got := decode(&packet, at, baseline(&decoded, entity, since, tick))
		want := poses[tick%history][entity]
		decoded[tick%history][entity] = got
		if got != want {
			err = fmt.Errorf("tick %d: entity %d decodes to %v, not %v", tick, entity, got, want)
		}
	}
	var spare []held
	var start time.Duration
	var bytes, updates, pairs int
	warmUp := int32(warmUpSeconds * rate)
	refresh := int32(rate / 4)
	ticks := int32(seconds * rate)

	for tick := int32(1); tick <= warmUp+ticks; tick++ {
		if tick == warmUp+1 {
			start = cputime.Used()
			bytes = 0
			updates = 0
			pairs = 0
		}
		now := poses[tick%history]
		for i := range walkers {
			w := &walkers[i]
			if (int(tick)+i)%w.every == 0 {
				now[i] = w.step(r, 1/float64(rate))
			}
		}
		for i := 0; plaza && tick > 2+ackDelays && i < len(shared); i++ {
			entity := int32(i % len(walkers))
			since := tick - 2 - int32(i/len(walkers))
			one.reset()
			one.putSigned(0)
			encode(&one, now[entity], baseline(&poses, entity, since, tick))
			shared[i] = code{}
			if one.n <= 64 {
				shared[i] = code{bits: one.words[0], n: one.n}
			}
		}
		for ci := range clients {
			c := &clients[ci]
			codes := shared[int(c.ackDelay-2)*len(walkers):]
			if (tick+int32(ci))%refresh == 0 {
				var x, z float64
				if plaza {
					x = walkers[ci].x
					z = walkers[ci].z
				}
				old := c.view
				c.view = look(spare[:0], old, walkers, x, z, sight, tick)
				spare = old
			}
			packet.reset()
			pairs += len(c.view)
			skipped := int32(0)
			for hi := 0; hi < len(c.view); hi++ {
				since := tick - c.ackDelay
				if plaza {
					from := packet.n
					copied := packet.putShared(c.view[hi:], codes, since)
					for i := 0; ci == 0 && i < copied; i++ {
						check(&from, c.view[hi+i].entity, since, tick)
					}
					updates += copied
					hi += copied
					if hi == len(c.view) {
						break
					}
				}
				h := &c.view[hi]
				if !plaza {
					every := int32(walkers[h.entity].every)
					t := tick + h.entity
					if t%every != 0 || h.divisor == 0 || t/h.divisor == (t-every)/h.divisor {
						skipped++
						continue
					}
					since = h.sent
					h.sent = tick
				}
				if since < h.entered || tick-since >= history {
					since = 0
				}
				from := packet.n
				packet.putSigned(skipped)
				encode(&packet, now[h.entity], baseline(&poses, h.entity, since, tick))
				if ci == 0 {
					check(&from, h.entity, since, tick)
				}
				skipped = 0
				updates++
			}
			size := (packet.n + 7) / 8
			bytes += size + headerBytes*(1+size/1100)
		}
	}

	spent := cputime.Used() - start
	clientSeconds := float64(len(clients) * seconds)
	return Result{
		CPUMillisPerTick: spent.Seconds() * 1000 / float64(ticks),
		NanosPerPair:     float64(spent.Nanoseconds()) / float64(pairs),
		KbitPerClient:    float64(bytes) * 8 / 1000 / clientSeconds,
		UpdatesPerSecond: float64(updates) / clientSeconds,
		MeanInView:       float64(pairs) / float64(len(clients)) / float64(ticks),
	}, err
}

// look appends to view the walkers in sight of x, z, keeping what the old view knew of them.
func look(view, old []held, walkers []walker, x, z, sight float64, tick int32) []held {
	for i := range walkers {
		w := &walkers[i]
		d := (w.x-x)*(w.x-x) + (w.z-z)*(w.z-z)
		if d > sight*sight {
			continue
		}
		for len(old) > 0 && old[0].entity < int32(i) {
			old = old[1:]
		}
		h := held{entity: int32(i), entered: tick}
		if len(old) > 0 && old[0].entity == int32(i) {
			h = old[0]
		}
		band := 2
		if d <= w.near*w.near {
			band = 0
		} else if d <= w.far*w.far {
			band = 1
		}
		h.divisor = int32(w.divisors[band])
		view = append(view, h)
	}
	return view
}

// baseline is the client's guess at tick from the pose at since; tick 0 stands for no baseline.
func baseline(poses *[history][]pose, entity, since, tick int32) pose {
	if since == 0 {
		return pose{}
	}
	return poses[since%history][entity].guess(int(tick - since))
}

func encode(b *bitString, p, guess pose) {
	b.putSigned(p[0] - guess[0])
	b.putSigned(p[1] - guess[1])
	if [3]int32(p[2:]) == [3]int32(guess[2:]) {
		b.putSigned(0)
		return
	}
	b.putSigned(-1)
	for i := 2; i < len(p); i++ {
		b.putSigned(p[i] - guess[i])
	}
}

func decode(b *bitString, at *int, guess pose) pose {
	guess[0] += b.getSigned(at)
	guess[1] += b.getSigned(at)
	if b.getSigned(at) != 0 {
		for i := 2; i < len(guess); i++ {
			guess[i] += b.getSigned(at)
		}
	}
	return guess
}
