package server_test

import (
	"bytes"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/golang-jwt/jwt/v5"
	"github.com/quic-go/quic-go"

	"github.com/throng/throng"
	"github.com/throng/throng/client"
	"github.com/throng/throng/internal/netcode"
	"github.com/throng/throng/internal/protocol"
	"github.com/throng/throng/internal/transport"
	"github.com/throng/throng/server"
)

func join(t *testing.T, s *server.Server) protocol.JoinResponse {
	answer, _, err := transport.Join(t.Context(), http.DefaultClient, "http://"+s.Address()+"/join", protocol.JoinRequest{})
	must(t, err)
	return answer
}

func faults(t *testing.T, s *server.Server) map[string]int {
	var stats struct{ Faults map[string]int }
	must(t, json.Unmarshal([]byte(ask(t, "GET", "http://"+s.AdminAddress()+"/api/stats", "")[4:]), &stats))
	return stats.Faults
}

// Pacer walks, and takes commands.
type Pacer struct {
	throng.Entity
	Count int    `net:"all"`
	Noise []byte `net:"all"`
}

type (
	Bump  struct{}
	Steer struct{ X float32 }
	Shout struct{ Bytes int }
	Roar  struct{ Data []byte }
)

func pacers() *throng.Game {
	game := throng.NewGame("club")
	throng.Register[Pacer](game, throng.Kind{Character: true})
	throng.OnCommand(game, func(p *Pacer, _ *throng.Tick, _ Bump) error {
		p.Count++
		return nil
	})
	throng.OnCommand(game, func(p *Pacer, _ *throng.Tick, s Shout) error {
		return p.Emit(Roar{make([]byte, s.Bytes)})
	})
	throng.OnInput(game, func(p *Pacer, t *throng.Tick, s Steer) {
		p.Move(throng.Vec3{X: float64(s.X) * t.Delta})
	})
	throng.RegisterEvent[Roar](game)
	game.OnJoin(func(w *throng.World, s throng.Session) { throng.SpawnFor(w, s.Client, w.Rand().InDisc(20), Pacer{}) })
	return game
}

// wiretap is a client's UDP transport that remembers each datagram.
type wiretap struct {
	*netcode.Client
	socket         *net.UDPConn
	sent, received [][]byte
}

func tap(t *testing.T, token []byte, to string) *wiretap {
	parsed, err := netcode.ParseToken(token)
	must(t, err)
	w := &wiretap{}
	w.socket, err = net.DialUDP("udp", nil, net.UDPAddrFromAddrPort(netip.MustParseAddrPort(to)))
	must(t, err)
	t.Cleanup(func() { _ = w.socket.Close() })
	w.Client = netcode.NewClient(time.Now(), parsed, func(_ netip.AddrPort, packet []byte) {
		w.sent = append(w.sent, bytes.Clone(packet))
		_, _ = w.socket.Write(packet)
	})
	return w
}

func (w *wiretap) Send(packet []byte) error {
	w.Client.Send(packet)
	return nil
}

func (w *wiretap) Receive() ([]byte, error) {
	for w.Update(time.Now()); ; {
		buf := make([]byte, 2000)
		_ = w.socket.SetReadDeadline(time.Now().Add(time.Millisecond))
		n, from, err := w.socket.ReadFromUDPAddrPort(buf)
		if err != nil {
			return nil, nil //nolint:nilerr // nothing has come
		}
		w.received = append(w.received, buf[:n])
		if payload := w.Client.Receive(time.Now(), from, buf[:n]); payload != nil {
			return payload, nil
		}
	}
}

func (w *wiretap) Close() error { return nil }

func TestBadConnectTokensAndReplayedPacketsDoNothing(t *testing.T) {
	t.Parallel()
	s := start(t, pacers())
	other := start(t, pacers())
	token := join(t, s).Token
	w := tap(t, token, s.Address())
	c := client.New(w)
	must(t, until(t, func() bool { return c.Avatar() != nil }, c))
	if len(w.received[0]) >= len(w.sent[0]) {
		t.Errorf("a request of %d bytes got %d", len(w.sent[0]), len(w.received[0]))
	}
	bump := func() {
		done := false
		must(t, c.Command(c.Avatar().ID(), Bump{}, func(client.Payload, error) { done = true }))
		must(t, until(t, func() bool { return done }, c))
	}
	bump()

	altered := join(t, s).Token
	altered[100]++
	strangers := map[string]*wiretap{
		"used": tap(t, token, s.Address()), "altered": tap(t, altered, s.Address()), "another server's": tap(t, join(t, other).Token, s.Address()),
	}
	for _, packet := range w.sent {
		_, _ = w.socket.Write(packet)
		_, _ = strangers["used"].socket.Write(packet)
	}
	// The socket is read in order, so all those have been by the time that these are answered.
	bump()
	bump()
	for what, stranger := range strangers {
		_, _ = stranger.Receive()
		if len(stranger.received) > 0 {
			t.Errorf("a token that is %s got an answer", what)
		}
	}
	if c.Avatar().Field("Count") != int64(3) || c.Len() != 1 {
		t.Errorf("%d entities, and %v commands run", c.Len(), c.Avatar().Field("Count"))
	}
}

// mute passes on only the first flight of a QUIC handshake, as a forger of addresses can.
type mute struct {
	net.PacketConn
	mu             sync.Mutex
	sent, received int
	retried        bool
}

func (m *mute) WriteTo(b []byte, to net.Addr) (int, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.sent += len(b)
	return m.PacketConn.WriteTo(b, to)
}

func (m *mute) ReadFrom(b []byte) (int, net.Addr, error) {
	for {
		n, _, err := m.PacketConn.ReadFrom(b)
		if err != nil {
			return 0, nil, err
		}
		m.mu.Lock()
		const retry = 0xf0 // RFC 9000, 17.2.5
		m.retried = (m.retried || m.received == 0) && b[0]&retry == retry
		m.received += n
		m.mu.Unlock()
	}
}

func TestQUICAnswersAnUnprovenAddressWithLessThanItSent(t *testing.T) {
	t.Parallel()
	offer, err := url.Parse(join(t, start(t, club())).WebTransport.URL)
	must(t, err)
	socket, err := net.ListenPacket("udp", "127.0.0.1:0")
	must(t, err)
	m := &mute{PacketConn: socket}
	_, err = quic.Dial(t.Context(), m, net.UDPAddrFromAddrPort(netip.MustParseAddrPort(offer.Host)), &tls.Config{NextProtos: []string{"h3"}}, &quic.Config{HandshakeIdleTimeout: 3 * time.Second})
	m.mu.Lock()
	defer m.mu.Unlock()
	if err == nil || !m.retried || m.received > m.sent/2 {
		t.Errorf("%d bytes got %d; only retries: %v; %v", m.sent, m.received, m.retried, err)
	}
}

func TestFiveHundredJoinAtOnce(t *testing.T) {
	game := pacers()
	game.Settings().MaxClients = 400
	game.Settings().ClientTimeout = 2 * time.Minute
	game.Settings().TickRate = 20
	s, _ := startWith(t, game, server.Config{Workers: 2})
	ada := play(t, s.Address(), client.Options{})
	must(t, ada.SetInput(Steer{X: 1}))
	type outcome struct {
		c   *client.Client
		err error
	}
	outcomes := make(chan outcome, 500)
	for i := range cap(outcomes) {
		go func() {
			c, err := client.Dial(t.Context(), s.Address(), client.Options{Transport: []string{client.UDP, client.WebSocket}[i%2]})
			outcomes <- outcome{c, err}
		}()
	}
	moves := 0
	ada.OnMove = func(e *client.Entity) {
		if e == ada.Avatar() {
			moves++
		}
	}
	must(t, until(t, func() bool { return len(outcomes) == cap(outcomes) && moves > 0 }, ada))
	clients := []*client.Client{ada}
	for range cap(outcomes) {
		if o := <-outcomes; o.err == nil {
			clients = append(clients, o.c)
			defer func() { _ = o.c.Close() }()
		} else if !strings.Contains(o.err.Error(), "the server is full") {
			t.Error(o.err)
		}
	}
	avatars := map[throng.ID]bool{}
	must(t, until(t, func() bool {
		for _, c := range clients {
			if c.Avatar() != nil {
				avatars[c.Avatar().ID()] = true
			}
		}
		return len(avatars) >= len(clients) && strings.Contains(ask(t, "GET", "http://"+s.AdminAddress()+"/api/world", ""), `"entities":400,"workers"`)
	}, clients...))
	if len(clients) != 400 || len(avatars) != 400 || ada.Stats().Reconnects > 0 {
		t.Errorf("%d clients have %d avatars, and the first reconnected %d times", len(clients), len(avatars), ada.Stats().Reconnects)
	}
}

func TestJoinsAreLimitedAndOneAccountCannotTakeThemAll(t *testing.T) {
	t.Parallel()
	game := club()
	game.Settings().JoinsPerSecond = 20
	s, _ := startWith(t, game, server.Config{TokenKey: key})
	try := func(account any) string {
		return ask(t, "POST", "http://"+s.Address()+"/join", `{"token": "`+sign(t, jwt.MapClaims{"sub": fmt.Sprint(account)})+`"}`)
	}
	untilRefused := func(account func(int) any) (n int) {
		for ; strings.HasPrefix(try(account(n)), "200"); n++ {
		}
		return n
	}
	if n := untilRefused(func(int) any { return "eve" }); n < 30 || n > 70 {
		t.Errorf("one account joined %d times", n)
	}
	for range 100 {
		try("eve")
	}
	ada := play(t, s.Address(), client.Options{Token: sign(t, jwt.MapClaims{"jti": "1"})})
	untilRefused(func(n int) any { return n })
	ada.Reconnect()
	must(t, until(t, func() bool { return ada.Stats().Reconnects == 1 }, ada))
	answers(t, ask(t, "POST", "http://"+s.Address()+"/join", strings.Repeat(" ", 40_000)), 400, "over the limit")
	if faults(t, s)["join refused: too many joins"] < 50 {
		t.Error(faults(t, s))
	}
}

func TestIdleHandshakesAreCrowdedOutAndKeepNobodyOut(t *testing.T) {
	t.Parallel()
	game := club()
	game.Settings().MaxPending = 8
	s, log := startWith(t, game, server.Config{})
	ada := play(t, s.Address(), client.Options{Transport: client.WebSocket})
	oldest := join(t, s)
	var idle []net.Conn
	for range 20 {
		conn, err := net.Dial("tcp", s.Address())
		must(t, err)
		defer func() { _ = conn.Close() }()
		idle = append(idle, conn)
		join(t, s)
	}
	_, _ = io.Copy(io.Discard, idle[0])
	late, err := transport.DialWebSocket(t.Context(), http.DefaultClient, "http://"+s.Address()+oldest.WebSocket, oldest.Token)
	must(t, err)
	dropped(t, client.New(late), "the connect token has expired")
	bob := play(t, s.Address(), client.Options{Transport: client.WebSocket})
	must(t, until(t, func() bool { return ada.Len() == 2 }, ada, bob))
	if ada.Stats().Reconnects > 0 || !log.has("max_pending") || faults(t, s)["too many pending"] < 20 {
		t.Error(ada.Stats(), faults(t, s))
	}
}

// handheld is a WebSocket that is read only on request, so that when its client stops, the server's writes back up.
type handheld struct {
	conn *websocket.Conn
	in   chan []byte
	t    *testing.T
}

func dialHandheld(t *testing.T, s *server.Server) *handheld {
	answer := join(t, s)
	conn, _, err := websocket.Dial(t.Context(), "ws://"+s.Address()+answer.WebSocket, nil) //nolint:bodyclose // the library closes it
	must(t, err)
	h := &handheld{conn, make(chan []byte, 16), t}
	must(t, h.Send(answer.Token))
	go func() {
		defer close(h.in)
		for _, packet, err := conn.Read(t.Context()); err == nil; _, packet, err = conn.Read(t.Context()) {
			select {
			case h.in <- packet:
			case <-t.Context().Done():
			}
		}
	}()
	return h
}

func (h *handheld) Send(packet []byte) error {
	_ = h.conn.Write(h.t.Context(), websocket.MessageBinary, packet) // what is left to read says why
	return nil
}

func (h *handheld) Receive() ([]byte, error) {
	select {
	case packet, open := <-h.in:
		if !open {
			return nil, errors.New("the socket has closed")
		}
		return packet, nil
	default:
		return nil, nil
	}
}

// Close leaves the socket open, as a lost network does.
func (h *handheld) Close() error { return nil }

func TestAClientThatStopsReadingIsDroppedWithTheReasonAndHarmsNobody(t *testing.T) {
	t.Parallel()
	game := pacers()
	game.Settings().ClientBandwidth = 100_000
	game.Settings().ClientTimeout = 2 * time.Minute
	game.Settings().CommandsPerSecond = 1000
	s, log := startWith(t, game, server.Config{})
	ada := play(t, s.Address(), client.Options{Transport: client.WebSocket})
	stuck := client.New(dialHandheld(t, s))
	must(t, until(t, func() bool { return stuck.Len() == 2 && ada.Len() == 2 }, ada, stuck))
	// Ada asks for each roar on hearing an earlier one, so she keeps up however slow the machine is.
	const roarsInFlight = 8
	shout := func() { must(t, ada.Command(ada.Avatar().ID(), Shout{Bytes: 20_000}, nil)) }
	ada.OnEvent = func(client.Event) { shout() }
	for range roarsInFlight {
		shout()
	}
	must(t, until(t, func() bool { return ada.Len() == 1 && log.has("too far behind") }, ada))
	dropped(t, stuck, "too far behind")
}

func TestAClientThatFreezesForFiveSecondsGoesOn(t *testing.T) {
	t.Parallel()
	s := start(t, pacers())
	ada := play(t, s.Address(), client.Options{})
	must(t, ada.SetInput(Steer{X: 1}))
	frozen := []*client.Client{play(t, s.Address(), client.Options{Transport: client.UDP}), play(t, s.Address(), client.Options{Transport: client.WebSocket})}
	from := frozen[1].Tick()
	must(t, until(t, func() bool { return ada.Tick() > from+5*60 }, ada))
	for _, c := range frozen {
		session := c.ID()
		x := c.Avatar().Pose().Position.X
		must(t, c.SetInput(Steer{X: 5}))
		must(t, until(t, func() bool {
			return c.DrawnTick() > float64(ada.Tick()-30) && c.Avatar() != nil && c.Avatar().Pose().Position.X > x+1
		}, append(frozen, ada)...))
		if c.ID() != session {
			t.Error("the session is another")
		}
	}
}

func TestReconnectingWhileTheOldSocketIsOpenLeavesOneAvatar(t *testing.T) {
	t.Parallel()
	s, log := startWith(t, pacers(), server.Config{})
	old := dialHandheld(t, s)
	c := client.New(old)
	c.SetRedial(func() client.Transport { return dialHandheld(t, s) })
	must(t, until(t, func() bool { return c.Avatar() != nil }, c))
	avatar := c.Avatar().ID()
	c.Reconnect()
	must(t, until(t, func() bool { return c.Stats().Reconnects == 1 && log.has("resumed on another connection") }, c))
	_ = old.conn.CloseNow()
	closedAt := c.Tick()
	must(t, c.Command(avatar, Bump{}, nil))
	must(t, until(t, func() bool { return c.Tick() > closedAt+30 && c.Avatar().Field("Count") == int64(1) }, c))
	if c.Avatar().ID() != avatar || c.Len() != 1 || c.Stats().Reconnects != 1 {
		t.Error(c.Len(), c.Stats())
	}
}

func TestAnOversizedMessageEndsItsSenderWithTheReason(t *testing.T) {
	t.Parallel()
	s, log := startWith(t, club(), server.Config{})
	h := dialHandheld(t, s)
	c := client.New(h)
	must(t, until(t, func() bool { return c.Avatar() != nil }, c))
	must(t, h.Send(make([]byte, 5000)))
	dropped(t, c, "bad packet")
	must(t, until(t, func() bool { return log.has("bad packet") }))
}

type Sluggard struct{ throng.Entity }

func (*Sluggard) Tick(*throng.Tick) { time.Sleep(25 * time.Millisecond) }

func TestTheOperatorIsToldOfOverload(t *testing.T) {
	t.Parallel()
	game := club()
	throng.Register[Sluggard](game, throng.Kind{})
	game.OnStart(func(w *throng.World) { throng.Spawn(w, throng.Vec3{}, Sluggard{}) })
	s, log := startWith(t, game, server.Config{})
	ada := play(t, s.Address(), client.Options{})
	must(t, until(t, func() bool { return log.has("being thinned\" level=3") }, ada))
	answers(t, ask(t, "GET", "http://"+s.AdminAddress()+"/metrics", ""), 200, "throng_thinning{node=\"1\"} 3")
	if s.Settings().Interest.FarDivisor != 12 {
		t.Error("the operator's settings have changed")
	}
}
