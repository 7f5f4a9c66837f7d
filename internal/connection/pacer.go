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
	// The rate grows slowly for this long after a queue, which shows the link's capacity, and after heavy loss.
	waryOfQueue, waryOfLoss = 30 * time.Second, time.Second

	never = time.Duration(math.MaxInt64)
)

// pacer is a token bucket whose rate follows what the link delivers.
type pacer struct {
	limit, rate, tokens float64
	period              time.Duration
	filled              time.Duration

	// What has been seen since the last judgement.
	judged             time.Duration
	arrived, lost      int // packets
	delivered, dropped int // bytes
	quickest           time.Duration

	base, nextBase time.Duration // the least round trip, and the one that will replace it
	based          time.Duration
	waryUntil      time.Duration
}

func newPacer(config Config, now time.Duration) pacer {
	limit := float64(config.Bandwidth)
	return pacer{
		limit: limit, rate: limit, period: config.Period, filled: now - config.Period,
		judged: now, based: now, quickest: never, base: never, nextBase: never,
	}
}

func (p *pacer) room() int { return int(p.tokens) }

func (p *pacer) spend(bytes int) { p.tokens -= float64(bytes) }

func (p *pacer) sawRoundTrip(sample time.Duration) {
	p.quickest = min(p.quickest, sample)
	p.base = min(p.base, sample)
	p.nextBase = min(p.nextBase, sample)
}

func (p *pacer) settle(bytes int, arrived bool) {
	if arrived {
		p.arrived = p.arrived + 1
		p.delivered = p.delivered + bytes
	} else {
		p.lost = p.lost + 1
		p.dropped = p.dropped + bytes
	}
}

func (p *pacer) update(now time.Duration) {
	burst := max(MaxPacket, 2*p.rate*p.period.Seconds())
	p.tokens = min(burst, p.tokens+p.rate*(now-p.filled).Seconds())
	p.filled = now

	// A handful of packets says nothing about loss, so a slow sender is judged less often.
	if span := now - p.judged; span >= judgeEvery && (p.arrived+p.lost >= 10 || span >= 5*judgeEvery) {
		p.rate = min(p.limit, max(minRate, p.judge(now, span)))
		p.judged = now
		p.quickest = never
		p.arrived = 0
		p.lost = 0
		p.delivered = 0
		p.dropped = 0
	}
	if now-p.based >= baseLife {
		p.base = p.nextBase
		p.nextBase = never
		p.based = now
	}
}

// judge returns the next rate.
func (p *pacer) judge(now, span time.Duration) float64 {
	goodput := float64(p.delivered) / span.Seconds()
	switch {
	case p.arrived == 0 && p.lost > 0:
		// An outage says nothing about capacity, so the way back up stays quick.
		return p.rate * 0.7
	case p.quickest != never && p.quickest-p.base > queueDelay:
		// The longer the queue, the further below capacity it takes to drain it.
		p.waryUntil = now + waryOfQueue
		return max(p.rate/4, goodput*max(0.5, 1-(p.quickest-p.base).Seconds()))
	case p.lost*3 > p.arrived+p.lost:
		// Radio links lose a fifth of their packets at any rate. A third is more likely our doing.
		p.waryUntil = max(p.waryUntil, now+waryOfLoss)
		return max(p.rate/2, p.rate*float64(p.delivered)/float64(p.delivered+p.dropped))
	case now < p.waryUntil:
		return p.rate * 1.08
	}
	return p.rate * 2
}
