package front

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"net/netip"
	"time"

	"github.com/throng/throng/internal/game"
	"github.com/throng/throng/internal/gateway"
	"github.com/throng/throng/internal/host/httpd"
	"github.com/throng/throng/internal/netcode"
	"github.com/throng/throng/internal/protocol"
	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
)

const (
	// tokenLife is how long a client has to connect after it joins.
	tokenLife = 30 * time.Second
	// maxJoin is the most bytes in a request to join. It has room for a token and a ticket.
	maxJoin = 32 << 10
	// maxRefusal is the most bytes in the reason for a refused join. However JSON escapes them, they fit in the 64 KiB that a client reads.
	maxRefusal = 8 << 10
)

// refusal is why a join is refused.
type refusal struct {
	status int
	// reason is a few fixed words to count the refusal under.
	reason string
	// error has the words for the client.
	error
}

// join answers a request to join with a connect token, and the addresses at which that is good.
func (f *Front) join(w http.ResponseWriter, r *http.Request) {
	request, err := readJoin(w, r)
	if err != nil {
		f.refuse(w, r, &refusal{status: http.StatusBadRequest, reason: "bad request", error: err})
		return
	}
	who, refused := f.identify(r, request)
	if refused != nil {
		f.refuse(w, r, refused)
		return
	}
	// The address that this request reached is one that the client can reach.
	reached := r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr)
	servers := []netip.AddrPort{reached.AddrPort()}
	webSocket := protocol.WebSocketPath
	if f.public != nil {
		// A balancer may have passed the request on, and the token is good only here.
		servers = f.public.udp
		webSocket = f.public.url.JoinPath(webSocket).String()
	}
	// The gateway's own timeout comes first, and has a reason to give.
	grant := netcode.Grant{ClientID: rand.Uint64(), Timeout: f.game.Settings.ClientTimeout + 2*time.Second, Servers: servers}
	f.pendingGrants.add(grant.ClientID, who, tokenLife+httpd.Patience)
	now := time.Now()
	httpd.WriteJSON(w, http.StatusOK, protocol.JoinResponse{
		Token:        netcode.NewToken(f.key, protocol.NetcodeID, grant, now, now.Add(tokenLife)),
		WebSocket:    webSocket,
		WebTransport: f.offerWebTransport(r),
	})
}

// readJoin reads the body of a request to join, which may be empty.
func readJoin(w http.ResponseWriter, r *http.Request) (*protocol.JoinRequest, error) {
	request := &protocol.JoinRequest{}
	err := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxJoin)).Decode(request)
	if _, long := errors.AsType[*http.MaxBytesError](err); long {
		return nil, fmt.Errorf("the body is over the limit of %d bytes", maxJoin)
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, fmt.Errorf(`the body must be JSON such as {"name": "Ada"}: %w`, err)
	}
	return request, request.Check()
}

// identify returns who is joining. It goes by the ticket of a session that may still be there, since a session may well
// outlast the token that began it.
func (f *Front) identify(r *http.Request, request *protocol.JoinRequest) (stream.Identity, *refusal) {
	f.mu.Lock()
	ticket, genuine := f.gateway.ReadTicket(request.Resume)
	kickedFor, ended := f.gateway.Ended(ticket.Client)
	who := ticket.Who
	who.ResumeOnly = genuine && !ended
	err := f.unready()
	if err == nil {
		err = f.gateway.Admits(who.ResumeOnly)
	}
	f.mu.Unlock()
	switch {
	case err != nil:
		return who, &refusal{status: http.StatusServiceUnavailable, reason: err.Error(), error: err}
	case kickedFor != "":
		return who, &refusal{status: http.StatusForbidden, reason: "was kicked", error: errors.New(kickedFor)}
	case !who.ResumeOnly:
		return f.logIn(r, request)
	}
	source := cmp.Or(who.Account, sourceOf(addressOf(r)), fmt.Sprint(ticket.Client))
	if !f.joins.allowResume(source) {
		return who, tooManyJoins
	}
	return who, nil
}

func addressOf(r *http.Request) netip.Addr {
	from, _ := netip.ParseAddrPort(r.RemoteAddr) // the server has set it
	return from.Addr().Unmap()
}

var tooManyJoins = &refusal{status: http.StatusTooManyRequests, reason: "too many joins", error: errors.New("too many joins a second; try again shortly")}

// logIn returns who a new session is for, if the client's token, the limits and the game all let it in.
func (f *Front) logIn(r *http.Request, request *protocol.JoinRequest) (who stream.Identity, _ *refusal) {
	proof, refused := f.auth.prove(r, request)
	if refused != nil {
		return who, refused
	}
	proved := protocol.JoinRequest{Name: proof.Name, Account: proof.Account}
	if err := proved.Check(); err != nil {
		return who, &refusal{status: http.StatusUnauthorized, reason: "bad token", error: fmt.Errorf("in the token, %w", err)}
	}
	if f.spent(proof.Once) {
		return who, &refusal{status: http.StatusUnauthorized, reason: "bad token", error: gateway.ErrSpent}
	}
	source := cmp.Or(proof.Account, sourceOf(addressOf(r)))
	if !f.joins.allowNew(source) {
		return who, tooManyJoins
	}
	ctx, cancel := context.WithTimeout(r.Context(), httpd.Patience)
	defer cancel()
	login := game.Login{Name: cmp.Or(proof.Name, request.Name), Account: proof.Account, Claims: proof.Claims, Address: addressOf(r)}
	who, err := f.game.LogIn(ctx, login, f.faults.Mistake)
	if err != nil {
		return who, &refusal{status: http.StatusForbidden, reason: "by the game", error: err}
	}
	who.Once = proof.Once
	who.Expires = proof.Expires.Unix()
	return who, nil
}

func (f *Front) spent(once string) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.gateway.Spent(once)
}

func (f *Front) refuse(w http.ResponseWriter, r *http.Request, why *refusal) {
	words := wire.CutText(why.Error(), maxRefusal)
	f.faults.Warn("join refused: "+why.reason, "a join was refused", "address", r.RemoteAddr, "reason", words)
	if why.status == http.StatusTooManyRequests || why.status == http.StatusServiceUnavailable {
		w.Header().Set("Retry-After", "1")
	}
	httpd.WriteJSON(w, why.status, protocol.JoinResponse{Error: words})
}
