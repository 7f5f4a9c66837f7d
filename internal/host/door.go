package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/netip"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/throng/throng/internal/gateway"
	"github.com/throng/throng/internal/protocol"
	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/token"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/internal/worker"
)

const (
	// One account, or one guest's address, may join this often a second, and at once.
	sourceRate, sourceBurst = 2, 30
	// burstSeconds is how many seconds' worth of joins a gateway takes at once.
	burstSeconds = 4
	// maxRefusal is the most bytes in the reason for a refused join. However JSON escapes them, they fit in the 64 KiB that a client reads.
	maxRefusal = 8 << 10
)

// door decides who a client is, and whether it may join.
type door struct {
	tokens *token.Checker // nil if none is taken
	// local is for a server that only its own machine can reach, and that takes no tokens. A client there may be a guest.
	local bool
	// publicPages says that another site's page may join. A browser on this machine runs that page, so a local client may be a stranger.
	publicPages bool
	guests      bool
	origins     []string

	mu      sync.Mutex
	all     *rate.Limiter
	sources map[string]*rate.Limiter
	pruned  time.Time
}

// refusal has a status, a few fixed words to be counted under, and the words for the client.
type refusal struct {
	status int
	reason string
	error
}

func newDoor(ctx context.Context, game *worker.Definition, config *Config) (d *door, err error) {
	joins := game.Settings.JoinsPerSecond
	tokens := config.Tokens
	d = &door{
		local: config.isLocal() && !config.takesTokens(), publicPages: config.hasPublicPages(), guests: config.Guests, origins: config.Origins,
		all: rate.NewLimiter(rate.Limit(joins), burstSeconds*joins), sources: map[string]*rate.Limiter{},
	}
	tokens.Audience = cmp.Or(tokens.Audience, game.Schema.Game)
	if d.tokens, err = token.NewChecker(ctx, tokens); err != nil {
		return nil, AccessError{err}
	}
	return d, nil
}

// identify goes by the ticket of a session that may still be there, since that may well outlast the token that began it.
func (f *front) identify(r *http.Request, request *protocol.JoinRequest) (stream.Identity, *refusal) {
	f.mu.Lock()
	ticket, genuine := f.gateway.ReadTicket(request.Resume)
	session := ticket.Client
	who := ticket.Who
	why, ended := f.gateway.Ended(session)
	who.ResumeOnly = genuine && !ended
	err := f.admits(who.ResumeOnly)
	f.mu.Unlock()
	switch {
	case err != nil:
		return who, &refusal{http.StatusServiceUnavailable, err.Error(), err}
	case why != "":
		return who, &refusal{http.StatusForbidden, "was kicked", errors.New(why)}
	case !who.ResumeOnly:
		return f.logIn(r, request)
	// A whole gateway's clients may need to resume at once, so each is held only to a rate of its own.
	case !f.door.allow("\x01"+cmp.Or(who.Account, sourceOf(addressOf(r)), fmt.Sprint(session)), false):
		return who, tooManyJoins
	}
	return who, nil
}

func addressOf(r *http.Request) netip.Addr {
	from, _ := netip.ParseAddrPort(r.RemoteAddr) // the server has set it
	return from.Addr().Unmap()
}

var tooManyJoins = &refusal{http.StatusTooManyRequests, "too many joins", errors.New("too many joins a second; try again shortly")}

func (f *front) logIn(r *http.Request, request *protocol.JoinRequest) (who stream.Identity, _ *refusal) {
	proof, refused := f.door.prove(r, request)
	if refused != nil {
		return who, refused
	}
	if err := (&protocol.JoinRequest{Name: proof.Name, Account: proof.Account}).Check(); err != nil {
		return who, &refusal{http.StatusUnauthorized, "bad token", fmt.Errorf("in the token, %w", err)}
	}
	if f.spent(proof.Once) {
		return who, &refusal{http.StatusUnauthorized, "bad token", gateway.ErrSpent}
	}
	if !f.door.allow(cmp.Or(proof.Account, sourceOf(addressOf(r))), true) {
		return who, tooManyJoins
	}
	ctx, cancel := context.WithTimeout(r.Context(), patience)
	defer cancel()
	login := worker.Login{Name: cmp.Or(proof.Name, request.Name), Account: proof.Account, Claims: proof.Claims, Address: addressOf(r)}
	who, err := f.game.LogIn(ctx, login, f.troubles.mistake)
	if err != nil {
		return who, &refusal{http.StatusForbidden, "by the game", err}
	}
	who.Once, who.Expires = proof.Once, proof.Expires.Unix()
	return who, nil
}

func (f *front) spent(once string) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.gateway.Spent(once)
}

func (d *door) prove(r *http.Request, request *protocol.JoinRequest) (proof token.Proof, _ *refusal) {
	var err error
	switch {
	case request.Token != "" && d.tokens == nil:
		err = errors.New("this server has no key to check a token with")
	case request.Token != "":
		proof, err = d.tokens.Check(r.Context(), request.Token)
	case d.local && d.publicPages && request.Account != "":
		err = errors.New("an account needs a token, since --origins lets in another site's page")
	case d.local && direct(r):
		proof.Account = request.Account
	case !d.guests:
		err = errors.New("this server takes no guests, so a token is needed")
	case request.Account != "":
		err = errors.New("an account needs a token")
	}
	if err != nil {
		return proof, &refusal{http.StatusUnauthorized, "bad token", err}
	}
	return proof, nil
}

// sourceOf returns what a guest's joins are counted under. A private address is taken for a proxy's, and has nothing.
func sourceOf(ip netip.Addr) string {
	if ip.IsLoopback() || ip.IsPrivate() {
		return ""
	}
	// One subscriber has a whole /64. No account begins with a control character.
	network, _ := ip.Prefix(min(64, ip.BitLen()))
	return "\x00" + network.String()
}

// allow spends a join of one source's, and perhaps of the gateway's. A source that has none left takes nothing from the others.
func (d *door) allow(source string, shared bool) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	if time.Since(d.pruned) > time.Second {
		d.pruned = time.Now()
		maps.DeleteFunc(d.sources, func(_ string, l *rate.Limiter) bool { return l.Tokens() >= sourceBurst })
	}
	own := cmp.Or(d.sources[source], rate.NewLimiter(sourceRate, sourceBurst))
	if own.Tokens() < 1 || shared && !d.all.Allow() {
		return false
	}
	own.Allow()
	if source != "" {
		d.sources[source] = own
	}
	return true
}

func (f *front) refuse(w http.ResponseWriter, r *http.Request, why *refusal) {
	words := wire.CutText(why.Error(), maxRefusal)
	f.troubles.warn("join refused: "+why.reason, "a join was refused", "address", r.RemoteAddr, "reason", words)
	if why.status == http.StatusTooManyRequests || why.status == http.StatusServiceUnavailable {
		w.Header().Set("Retry-After", "1")
	}
	writeJSON(w, why.status, protocol.JoinResponse{Error: words})
}
