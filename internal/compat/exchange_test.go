package compat_test

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"testing"
	"time"

	"github.com/throng/throng"
	"github.com/throng/throng/client"
	"github.com/throng/throng/geom"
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
		must(t, c.Update(time.Unix(0, 0).Add(time.Duration(tick)*time.Second/60+time.Duration(tick))))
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

func TestTheLastReleasesPacketsAreUnderstoodBothWays(t *testing.T) {
	lastRelease(t, "exchange.json", recordExchange, func(t *testing.T, path string) {
		var x exchange
		must(t, json.Unmarshal(read(t, path), &x))
		play(t, func(tick int, _ [][]byte) [][]byte { return x.Down[tick] })
		r := newRemote(t)
		play(t, func(tick int, _ [][]byte) [][]byte { return r.step(x.Up[tick]) })
	})
}

func bundleClient(t *testing.T, path string) {
	said, err := exec.CommandContext(t.Context(), "go", "run", "github.com/evanw/esbuild/cmd/esbuild@v0.28.2", "client.ts",
		"--bundle", "--minify", "--format=esm", "--target=es2022", "--outfile="+path).CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, said)
	}
}

func TestTheLastReleasesClientPlaysOnThisServer(t *testing.T) {
	if _, err := exec.LookPath("node"); err != nil && os.Getenv("REQUIRE_BROWSER") == "" {
		t.Skip("there is no Node on the PATH")
	}
	lastRelease(t, "client.mjs", bundleClient, func(t *testing.T, path string) {
		node := exec.CommandContext(t.Context(), "node", "--experimental-websocket", path, start(t, newGame(), "").Address())
		node.Stderr = t.Output()
		said, err := node.Output()
		if want := "ada: hello\n77\nShot Thing\nresumed true\nada 77 receipt,épée\n"; err != nil || string(said) != want {
			t.Errorf("%v; the client said\n%s", err, said)
		}
	})
}
