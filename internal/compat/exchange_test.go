package compat_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/throng/throng"
	"github.com/throng/throng/client"
	"github.com/throng/throng/geom"
	"github.com/throng/throng/internal/connection"
	"github.com/throng/throng/internal/protocol"
	"github.com/throng/throng/throngtest"
)

const exchangeTicks = 120

// exchange is the packets of one session, by tick.
type exchange struct{ Up, Down [exchangeTicks][][]byte }

// wire is a client's transport.
type wire struct {
	send    func([]byte)
	waiting [][]byte
}

func (w *wire) Send(packet []byte) error {
	w.send(slices.Clone(packet))
	return nil
}

func (w *wire) Receive() (packet []byte, _ error) {
	if len(w.waiting) > 0 {
		packet = w.waiting[0]
		w.waiting = w.waiting[1:]
	}
	return packet, nil
}

func (*wire) Close() error { return nil }

// remote is a server to which a test speaks in bytes.
type remote struct {
	*throngtest.World
	end   *throngtest.Client
	heard [][]byte
}

func newRemote(t *testing.T) *remote {
	r := &remote{World: throngtest.New(t, newGame())}
	r.end = r.Connect("ada", throngtest.Link{})
	r.end.Frozen = true
	r.end.Tap(func(packet []byte) bool {
		r.heard = append(r.heard, slices.Clone(packet))
		return false
	})
	return r
}

func (r *remote) step(packets [][]byte) (answers [][]byte) {
	for _, packet := range packets {
		r.end.SendRaw(packet)
	}
	r.Step(1)
	answers = r.heard
	r.heard = nil
	return answers
}

// timeOf adds a nanosecond for each tick, since a sixtieth of a second is rounded down.
func timeOf(tick int) time.Time {
	return time.Unix(0, 0).Add(time.Duration(tick)*time.Second/60 + time.Duration(tick))
}

// play runs today's client through the session. step takes what it sent on a tick, and gives what it gets.
func play(t *testing.T, step func(tick int, sent [][]byte) [][]byte) {
	var sent [][]byte
	var heard []string
	w := &wire{send: func(packet []byte) { sent = append(sent, packet) }}
	c := client.New(w)
	c.OnEvent = func(e client.Event) { heard = append(heard, fmt.Sprint(e.Name, e.Value())) }
	reply := func(p client.Payload, err error) { heard = append(heard, fmt.Sprint(p.Value(), " ", err)) }
	for tick := range exchangeTicks {
		switch tick {
		case 20:
			must(t, c.SessionCommand(Echo{"hello"}, reply))
		case 30:
			must(t, c.Command(c.Avatar().ID(), Pay{77}, reply))
		case 40:
			must(t, c.Act(Shoot{throng.Vec3{Z: 1}}, geom.Ray(throng.Vec3{}, throng.Vec3{Z: 1}, 50)))
		case 50:
			must(t, c.SetInput(Steer{6}))
		case 80:
			must(t, c.SetInput(Steer{0}))
		}
		must(t, c.Update(timeOf(tick)))
		w.waiting = step(tick, sent)
		sent = nil
	}
	me := c.Avatar()
	got := fmt.Sprintf("%q %d %.2f %v %v", heard, c.Len(), me.Pose().Position.X, me.Field("Gold"), me.Field("Bag"))
	if want := `["ada: hello <nil>" "77 <nil>" "Shotmap[Kind:Thing]"] 2 3.00 77 map[receipt:1 épée:3]`; got != want {
		t.Errorf("the client ends with\n%s, and not\n%s", got, want)
	}
}

func recordExchange(t *testing.T, path string) {
	var x exchange
	r := newRemote(t)
	play(t, func(tick int, sent [][]byte) [][]byte {
		x.Up[tick] = sent
		x.Down[tick] = r.step(sent)
		return x.Down[tick]
	})
	writeJSON(t, path, x)
}

func readExchange(t *testing.T, path string) *exchange {
	var x exchange
	must(t, json.Unmarshal(read(t, path), &x))
	return &x
}

// version returns the protocol version in the recorded welcome.
func (x *exchange) version(t *testing.T) int {
	for _, packet := range slices.Concat(x.Down[:]...) {
		if found := regexp.MustCompile(`\{"version":(\d+),`).FindSubmatch(packet); found != nil {
			version, err := strconv.Atoi(string(found[1]))
			must(t, err)
			return version
		}
	}
	t.Fatal("the exchange has no welcome")
	return 0
}

// checkExchange plays a recording of this protocol version both ways. With one of an earlier version, each end must say what to upgrade.
func checkExchange(t *testing.T, path string) {
	x := readExchange(t, path)
	if x.version(t) < protocol.Version {
		expectOldClientRefused(t, x)
		expectOldServerRefused(t, x)
		return
	}
	play(t, func(tick int, _ [][]byte) [][]byte { return x.Down[tick] })
	r := newRemote(t)
	play(t, func(tick int, _ [][]byte) [][]byte { return r.step(x.Up[tick]) })
}

// adviceToOldClient is the reason that a client of an earlier version is given.
func adviceToOldClient(version int) string {
	return fmt.Sprintf("the client must be upgraded: the client speaks protocol version %d, and the server speaks %d; "+
		"rebuild it with the newer Throng client, or reload the page", version, protocol.Version)
}

func expectOldClientRefused(t *testing.T, x *exchange) {
	r := newRemote(t)
	var answers [][]byte
	for _, packets := range x.Up {
		answers = append(answers, r.step(packets)...)
	}
	if len(answers) == 0 {
		t.Error("the old client got no answer")
	}
	goodbye := connection.AppendClose(nil, adviceToOldClient(x.version(t)))
	for _, answer := range answers {
		if !bytes.Equal(answer, goodbye) {
			t.Errorf("the old client got %q, and not %q", answer, goodbye)
		}
	}
	if stats := r.Stats(); stats.Clients != 0 || stats.Faults["client speaks another protocol version"] != 1 {
		t.Errorf("the server has %d clients, and the faults %v", stats.Clients, stats.Faults)
	}
}

func expectOldServerRefused(t *testing.T, x *exchange) {
	w := &wire{send: func([]byte) {}}
	c := client.New(w)
	var err error
	for tick := 0; tick < exchangeTicks && err == nil; tick++ {
		err = c.Update(timeOf(tick))
		w.waiting = x.Down[tick]
	}
	if err == nil || !strings.Contains(err.Error(), "the server must be upgraded") {
		t.Errorf("on the old server, the client ends with %v", err)
	}
}

func TestTheLastReleasesPacketsAreUnderstoodOrRefusedWithAdvice(t *testing.T) {
	lastRelease(t, "exchange.json", recordExchange, checkExchange)
}

func bundleClient(t *testing.T, path string) {
	said, err := exec.CommandContext(t.Context(), "go", "run", "github.com/evanw/esbuild/cmd/esbuild@v0.28.2", "client.ts",
		"--bundle", "--minify", "--format=esm", "--target=es2022", "--outfile="+path).CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, said)
	}
}

func needNode(t *testing.T) {
	if _, err := exec.LookPath("node"); err != nil && os.Getenv("REQUIRE_BROWSER") == "" {
		t.Skip("there is no Node on the PATH")
	}
}

// checkClient runs a release's built client. The exchange beside it says which protocol version it speaks.
func checkClient(t *testing.T, path string) {
	version := readExchange(t, filepath.Join(filepath.Dir(path), "exchange.json")).version(t)
	address := start(t, newGame(), "").Address()
	var complaint strings.Builder
	node := exec.CommandContext(t.Context(), "node", "--experimental-websocket", path, address)
	node.Stderr = &complaint
	said, err := node.Output()
	if version < protocol.Version {
		// The program dies of the refusal itself. A client that kept trying would die of a timeout, or not at all.
		refusal := "the server ended the session: " + adviceToOldClient(version)
		if err == nil || !strings.Contains(complaint.String(), refusal) {
			t.Errorf("%v; the old client said\n%s%s", err, said, &complaint)
		}
		return
	}
	if want := "ada: hello\n77\nShot Thing\nresumed true\nada 77 receipt,épée\n"; err != nil || string(said) != want {
		t.Errorf("%v; the client said\n%s%s", err, said, &complaint)
	}
}

func TestTheLastReleasesClientPlaysOrStopsWithAdvice(t *testing.T) {
	needNode(t)
	lastRelease(t, "client.mjs", bundleClient, checkClient)
}

// While the last release speaks an earlier version, nothing else runs the checks that will bind the next one.
func TestThisBuildsExchangeAndClientCanBePinned(t *testing.T) {
	folder := t.TempDir()
	recordExchange(t, filepath.Join(folder, "exchange.json"))
	checkExchange(t, filepath.Join(folder, "exchange.json"))

	needNode(t)
	bundleClient(t, filepath.Join(folder, "client.mjs"))
	checkClient(t, filepath.Join(folder, "client.mjs"))
}
