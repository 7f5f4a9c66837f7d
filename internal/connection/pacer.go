package connection

import (
	"math"
	"time"
)

const (
	// minRate, in bytes a second, is as far as the rate backs off.
	minRate = 4000
	// judgeEvery is the least time over which the link is judged.
	judgeEvery = 200 * time.Millisecond
	// queueDelay is the rise in round trip that is taken for a queue building up.
	queueDelay = 75 * time.Millisecond
	// baseLife is how long the least round trip is remembered, since routes change.
	baseLife = 10 * time.Second
	// waryOfQueue is how long the rate grows slowly after a queue, which shows the link's capacity.
	waryOfQueue = 30 * time.Second
	// waryOfLoss is how long the rate grows slowly after heavy loss.
	waryOfLoss = time.Second

	never = time.Duration(math.MaxInt64)
)

// pacer is a token bucket whose rate follows what the link delivers.
type pacer struct {
	limit, rate float64 // in bytes a second
	tokens      float64 // the bytes that may be sent now
	period      time.Duration
	filledAt    time.Duration

	judgedAt time.Duration
	seen     evidence

	baseTrip     time.Duration // the least round trip
	nextBaseTrip time.Duration // the least round trip since basedAt, which will replace baseTrip
	basedAt      time.Duration
	waryUntil    time.Duration
}

// evidence is what the link has done since it was last judged.
type evidence struct {
	arrivedPackets, lostPackets int
	arrivedBytes, lostBytes     int
	quickestTrip                time.Duration
}

func (e *evidence) packets() int { return e.arrivedPackets + e.lostPackets }

func newPacer(config Config, now time.Duration) pacer {
	limit := float64(config.Bandwidth)
	return pacer{
		limit:        limit,
		rate:         limit,
		period:       config.Period,
		filledAt:     now - config.Period,
		judgedAt:     now,
		seen:         evidence{quickestTrip: never},
		baseTrip:     never,
		nextBaseTrip: never,
		basedAt:      now,
	}
}

func (p *pacer) room() int { return int(p.tokens) }

func (p *pacer) spend(bytes int) { p.tokens -= float64(bytes) }

func (p *pacer) sawRoundTrip(sample time.Duration) {
	p.seen.quickestTrip = min(p.seen.quickestTrip, sample)
	p.baseTrip = min(p.baseTrip, sample)
	p.nextBaseTrip = min(p.nextBaseTrip, sample)
}

func (p *pacer) noteVerdict(bytes int, arrived bool) {
	if arrived {
		p.seen.arrivedPackets++
		p.seen.arrivedBytes += bytes
	} else {
		p.seen.lostPackets++
		p.seen.lostBytes += bytes
	}
}

func (p *pacer) update(now time.Duration) {
	burst := max(MaxPacket, 2*p.rate*p.period.Seconds())
	p.tokens = min(burst, p.tokens+p.rate*(now-p.filledAt).Seconds())
	p.filledAt = now

	// A handful of packets says nothing about loss, so a slow sender is judged less often.
	span := now - p.judgedAt
	enoughSeen := p.seen.packets() >= 10 || span >= 5*judgeEvery
	if span >= judgeEvery && enoughSeen {
		rate := p.judge(now, span)
		p.rate = min(p.limit, max(minRate, rate))
		p.judgedAt = now
		p.seen = evidence{quickestTrip: never}
	}
	if now-p.basedAt >= baseLife {
		p.baseTrip = p.nextBaseTrip
		p.nextBaseTrip = never
		p.basedAt = now
	}
}

// judge returns the next rate, and notes how long to be wary of raising it.
func (p *pacer) judge(now, span time.Duration) float64 {
	seen := &p.seen
	goodput := float64(seen.arrivedBytes) / span.Seconds()
	queued := seen.quickestTrip - p.baseTrip
	switch {
	case seen.arrivedPackets == 0 && seen.lostPackets > 0:
		// An outage says nothing about capacity, so the way back up stays quick.
		return p.rate * 0.7
	case seen.quickestTrip != never && queued > queueDelay:
		// The longer the queue, the further below capacity the rate must be to drain it.
		p.waryUntil = now + waryOfQueue
		return max(p.rate/4, goodput*max(0.5, 1-queued.Seconds()))
	case seen.lostPackets*3 > seen.packets():
		// Radio links lose a fifth of their packets at any rate. A third is more likely our doing.
		p.waryUntil = max(p.waryUntil, now+waryOfLoss)
		return max(p.rate/2, p.rate*float64(seen.arrivedBytes)/float64(seen.arrivedBytes+seen.lostBytes))
	case now < p.waryUntil:
		return p.rate * 1.08
	}
	return p.rate * 2
}
