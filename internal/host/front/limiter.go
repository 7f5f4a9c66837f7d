package front

import (
	"cmp"
	"maps"
	"net/netip"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

const (
	// One account, or one guest's address, may join sourceRate times a second, and sourceBurst times at once.
	sourceRate  = 2
	sourceBurst = 30
	// burstSeconds is how many seconds' worth of joins a gateway takes at once.
	burstSeconds = 4
)

// joinLimiter limits the joins of the whole gateway, and of each source: an account, or a guest's address.
// It is safe for concurrent use.
type joinLimiter struct {
	mu      sync.Mutex
	all     *rate.Limiter
	sources map[string]*rate.Limiter
	pruned  time.Time
}

func newJoinLimiter(perSecond int) *joinLimiter {
	return &joinLimiter{all: rate.NewLimiter(rate.Limit(perSecond), burstSeconds*perSecond), sources: map[string]*rate.Limiter{}}
}

// allowNew spends one of a source's joins, and one of the gateway's.
func (l *joinLimiter) allowNew(source string) bool { return l.allow(source, true) }

// allowResume spends from a separate allowance of the source's, and nothing of the gateway's. A whole gateway's clients
// may need to resume at once.
func (l *joinLimiter) allowResume(source string) bool { return l.allow("\x01"+source, false) }

// allow spends nothing unless it can spend all, so a source that has no joins left takes nothing from the others.
func (l *joinLimiter) allow(source string, shared bool) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if time.Since(l.pruned) > time.Second {
		l.pruned = time.Now()
		maps.DeleteFunc(l.sources, func(_ string, own *rate.Limiter) bool { return own.Tokens() >= sourceBurst })
	}
	own := cmp.Or(l.sources[source], rate.NewLimiter(sourceRate, sourceBurst))
	if own.Tokens() < 1 {
		return false
	}
	if shared {
		if allowed := l.all.Allow(); !allowed {
			return false
		}
	}
	own.Allow()
	if source != "" {
		l.sources[source] = own
	}
	return true
}

// sourceOf returns what a guest's joins are counted under. A private address is taken for a proxy's, and is not limited.
func sourceOf(ip netip.Addr) string {
	if ip.IsLoopback() || ip.IsPrivate() {
		return ""
	}
	// One subscriber has a whole /64. No account begins with a control character.
	network, _ := ip.Prefix(min(64, ip.BitLen()))
	return "\x00" + network.String()
}
