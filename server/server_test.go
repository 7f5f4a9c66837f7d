package server_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/coder/websocket"

	"github.com/throng/throng"
	"github.com/throng/throng/client"
	"github.com/throng/throng/examples/town"
	"github.com/throng/throng/server"
)

func Example() {
	ctx := context.Background()
	s, err := server.Start(ctx, town.New(100), server.Config{})
	if err != nil {
		log.Fatal(err)
	}
	c, err := client.Dial(ctx, s.Address(), client.Options{Name: "Ada"})
	if err != nil {
		log.Fatal(err)
	}
	for range time.Tick(time.Second / 60) {
		if err := c.Update(time.Now()); err != nil || c.Avatar() != nil {
			break
		}
	}
	fmt.Println(c.Avatar().Field("Name"), c.Close(), s.Close())
	// Output: Ada <nil> <nil>
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func start(t *testing.T, game *throng.Game) *server.Server {
	s, err := server.Start(t.Context(), game, server.Config{Logger: slog.New(slog.NewTextHandler(t.Output(), nil))})
	must(t, err)
	t.Cleanup(func() { must(t, s.Close()) })
	return s
}

func dial(t *testing.T, address string, options client.Options) *client.Client {
	c, err := client.Dial(t.Context(), address, options)
	must(t, err)
	t.Cleanup(func() { _ = c.Close() })
	return c
}

// until updates the clients once a frame until a condition holds, and returns the first error of any.
func until(t *testing.T, condition func() bool, clients ...*client.Client) error {
	t.Helper()
	for frames, deadline := time.Tick(5*time.Millisecond), time.Now().Add(time.Minute); !condition(); <-frames {
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting")
		}
		for _, c := range clients {
			if err := c.Update(time.Now()); err != nil {
				return err
			}
		}
	}
	return nil
}

func TestPlayersOnBothTransportsSeeEachOther(t *testing.T) {
	s := start(t, town.New(600))
	ada := dial(t, s.Address(), client.Options{Name: "Ada <b>é</b>", Transport: client.UDP})
	bob := dial(t, "http://"+s.Address()+"/", client.Options{Name: "Bob", Transport: client.WebSocket})
	entered, waves := 0, 0
	bob.OnEnter = func(*client.Entity) { entered++ }
	bob.OnLeave = func(*client.Entity) { entered-- }
	bob.OnEvent = func(e client.Event) {
		if e.Name == "Waved" && e.Entity.Field("Name") == "Ada <b>é</b>" {
			waves++
		}
	}
	must(t, until(t, func() bool { return ada.Avatar() != nil && bob.Entity(ada.Avatar().ID()) != nil && bob.Len() > 100 }, ada, bob))
	seen := bob.Entity(ada.Avatar().ID())
	from := seen.Pose().Position
	must(t, errors.Join(ada.SetInput(town.Steer{X: 1}), ada.Command(seen.ID(), town.Wave{}, nil)))
	must(t, until(t, func() bool { return waves == 1 && seen.Pose().Position.X > from.X+1 }, ada, bob))
	if entered != bob.Len() {
		t.Errorf("the callbacks count %d of %d entities", entered, bob.Len())
	}
	must(t, ada.Close())
	must(t, until(t, func() bool { return bob.Entity(seen.ID()) == nil }, bob))
}

type Circler struct {
	throng.Entity
	Priority throng.Priority `net:"all"`
	Angle    float64
	Stopped  bool
}

type Stop struct{}

func (c *Circler) OnSpawn(*throng.Tick) { c.SetPriority(c.Priority) }

func (c *Circler) Tick(t *throng.Tick) {
	if !c.Stopped {
		c.Angle += 1.4 / 50 * t.Delta
		c.SetPosition(throng.Quat{Y: c.Angle / 2, W: 1}.Unit().Rotate(throng.Vec3{X: 50}))
	}
}

func TestARealClientCountsEachPrioritysUpdates(t *testing.T) {
	game := throng.NewGame("rates")
	throng.Register[Circler](game, throng.Kind{})
	throng.OnCall(game, func(c *Circler, _ *throng.Tick, _ Stop) { c.Stopped = true })
	var ids [4]throng.ID
	game.OnStart(func(w *throng.World) {
		for _, priority := range []throng.Priority{throng.Normal, throng.High, throng.Background} {
			ids[priority] = throng.Spawn(w, throng.Vec3{X: 50}, Circler{Priority: priority})
		}
	})
	game.OnLeave(func(w *throng.World, _ throng.Session) { _ = w.Call(ids[throng.Background], Stop{}) })
	s := start(t, game)
	c := dial(t, s.Address(), client.Options{Transport: client.UDP})
	must(t, until(t, func() bool { return c.Len() == 3 }, c))

	// The seconds are the server's, 60 ticks each, so that a slow machine changes nothing but how many
	// ticks share a packet.
	var counts [4]int
	packetTicks := map[int64]bool{}
	first := c.Tick() + 30
	c.OnMove = func(e *client.Entity) {
		if _, tick := e.Latest(); tick >= first && tick < first+120 {
			counts[e.Field("Priority").(uint64)]++
			packetTicks[tick] = true
		}
	}
	must(t, until(t, func() bool { return c.Tick() > first+130 }, c))
	merged := 120 - len(packetTicks)
	if normal := counts[throng.Normal]; normal > 30 || normal < 30-merged || counts[throng.High] != 120-merged || merged > 60 || counts[throng.Background] != 0 {
		t.Errorf("in 2 s, with %d ticks merged, normal, high, low and background got %v", merged, counts)
	}
	t.Logf("counts %v, merged %d", counts, merged)

	stopped := false
	c.OnMove = func(e *client.Entity) { stopped = stopped || e.Quiet() }
	must(t, dial(t, s.Address(), client.Options{}).Close())
	must(t, until(t, func() bool { return stopped }, c))
}

func post(t *testing.T, url, body string) (int, map[string]string) {
	response, err := http.Post(url, "application/json", strings.NewReader(body))
	must(t, err)
	defer func() { _ = response.Body.Close() }()
	var answer struct{ Token, WebSocket, Error string }
	must(t, json.NewDecoder(response.Body).Decode(&answer))
	return response.StatusCode, map[string]string{"token": answer.Token, "websocket": answer.WebSocket, "error": answer.Error}
}

func TestJoinRefusesClearly(t *testing.T) {
	game := town.New(0)
	game.Settings().MaxClients = 1
	s := start(t, game)
	url := "http://" + s.Address() + "/join"
	for body, want := range map[string]string{
		``: "200 ", `{"name": "Ada", "more": 1}`: "200 ", `{"name": 7}`: "400 the body must be JSON", `nonsense`: "400 the body must be JSON",
		`{"name": "a\nb"}`: "400 the name must be text", `{"name": "` + strings.Repeat("é", 33) + `"}`: "400 the name takes 66 bytes",
	} {
		if status, answer := post(t, url, body); !strings.HasPrefix(fmt.Sprint(status, " ", answer["error"]), want) {
			t.Errorf("%s: got %d %v", body, status, answer["error"])
		}
	}
	dial(t, s.Address(), client.Options{})
	if _, err := client.Dial(t.Context(), s.Address(), client.Options{}); err == nil || !strings.Contains(err.Error(), "the server is full") {
		t.Errorf("a second client got %v", err)
	}
}

func TestGarbageCostsOnlyItsSender(t *testing.T) {
	s := start(t, town.New(100))
	good := dial(t, s.Address(), client.Options{Name: "Ada", Transport: client.UDP})
	socket, err := net.Dial("udp", s.Address())
	must(t, err)
	for size := range 1400 {
		_, _ = socket.Write(bytes.Repeat([]byte{byte(size % 7 * 17)}, size))
	}
	must(t, socket.Close())

	var answer struct{ Token []byte }
	_, joined := post(t, "http://"+s.Address()+"/join", "")
	must(t, json.Unmarshal([]byte(`{"token":"`+joined["token"]+`"}`), &answer))
	for _, c := range []struct {
		token []byte
		want  string
	}{{[]byte("nonsense"), "token is invalid"}, {answer.Token, "bad packet: unknown packet flags"}, {answer.Token, "token has been used"}} {
		ws, _, err := websocket.Dial(t.Context(), "ws://"+s.Address()+joined["websocket"], nil) //nolint:bodyclose // the library closes it
		must(t, err)
		must(t, ws.Write(t.Context(), websocket.MessageBinary, c.token))
		_ = ws.Write(t.Context(), websocket.MessageBinary, []byte{0xff, 1, 2})
		var last, packet []byte
		for err == nil {
			last = packet
			_, packet, err = ws.Read(t.Context())
		}
		if !bytes.Contains(last, []byte(c.want)) {
			t.Errorf("the last packet was %q, want %q in it", last, c.want)
		}
	}
	tick := good.Tick()
	must(t, until(t, func() bool { return good.Tick() > tick+30 && good.Avatar() != nil }, good))
}

func TestAClientFallsBackToWebSocketWhenUDPIsBlocked(t *testing.T) {
	s := start(t, town.New(0))
	// The first token that this front hands out is for a server that has gone, so its UDP meets silence.
	other := start(t, town.New(0))
	joins := 0
	proxy := http.Server{ReadHeaderTimeout: time.Minute, Handler: http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		from := s
		joins++
		if joins == 1 {
			from = other
		}
		_, answer := post(t, "http://"+from.Address()+"/join", `{"name": "Ada"}`)
		answer["websocket"] = "http://" + s.Address() + "/ws"
		if from == other {
			_ = other.Close()
		}
		_ = json.NewEncoder(w).Encode(answer)
	})}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	go func() { _ = proxy.Serve(listener) }()
	defer func() { _ = proxy.Close() }()
	c := dial(t, listener.Addr().String(), client.Options{})
	must(t, until(t, func() bool { return c.Avatar() != nil }, c))
}

func TestReadinessAndShutdown(t *testing.T) {
	s := start(t, town.New(10))
	response, err := http.Get("http://" + s.AdminAddress() + "/readyz")
	must(t, err)
	body, _ := io.ReadAll(response.Body)
	must(t, response.Body.Close())
	if response.StatusCode != http.StatusOK {
		t.Errorf("readyz gave %s: %s", response.Status, body)
	}
	clients := []*client.Client{dial(t, s.Address(), client.Options{Transport: client.UDP}), dial(t, s.Address(), client.Options{Transport: client.WebSocket})}
	must(t, s.Close())
	for _, c := range clients {
		if err := until(t, func() bool { return false }, c); err.Error() != "dropped by the server: the server is shutting down" {
			t.Errorf("a client ended with %v", err)
		}
	}
}

type (
	Fetcher struct {
		throng.Entity
		Got []string `net:"all"`
	}
	Fetch   struct{ What string }
	Fetched struct{ What string }
)

func (f *Fetcher) OnCallFailed(_ *throng.Tick, failure throng.CallFailure) {
	f.Got = append(f.Got, failure.Err.Error())
}

func TestJobsRunOffTheTick(t *testing.T) {
	t.Parallel()
	game := throng.NewGame("jobs")
	release := make(chan struct{})
	defer close(release)
	throng.Register[Fetcher](game, throng.Kind{})
	throng.OnJob(game, func(_ context.Context, f Fetch) (Fetched, error) {
		if f.What == "stuck" {
			<-release
		}
		return Fetched(f), nil
	})
	throng.OnCall(game, func(f *Fetcher, _ *throng.Tick, got Fetched) { f.Got = append(f.Got, got.What) })
	throng.OnCommand(game, func(f *Fetcher, _ *throng.Tick, job Fetch) error {
		_, _ = f.StartJob(job, 2*time.Second)
		return nil
	})
	game.OnJoin(func(w *throng.World, s throng.Session) { throng.SpawnFor(w, s.Client, throng.Vec3{}, Fetcher{}) })
	c := play(t, start(t, game).Address(), client.Options{})
	must(t, errors.Join(c.Command(c.Avatar().ID(), Fetch{"stuck"}, nil), c.Command(c.Avatar().ID(), Fetch{"quick"}, nil)))
	must(t, until(t, func() bool { return fmt.Sprint(c.Avatar().Field("Got")) == "[quick the job timed out]" }, c))
}
