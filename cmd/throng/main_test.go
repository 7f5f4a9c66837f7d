package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/spf13/cobra"

	"github.com/throng/throng/examples/town"
	"github.com/throng/throng/internal/cli"
)

// TestMain lets the tests run this binary as the real program.
func TestMain(m *testing.M) {
	if os.Getenv("RUN_AS_THRONG") != "" {
		main()
	}
	os.Exit(m.Run())
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func run(t *testing.T, args ...string) (code int, stdout, stderr string) {
	var out, errs buffer
	return cli.Run(t.Context(), root(), args, &out, &errs), out.String(), errs.String()
}

// buffer can be written by several goroutines, as a file can.
type buffer struct {
	mu sync.Mutex
	strings.Builder
}

func (b *buffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.Builder.Write(p)
}

func figures(t *testing.T, args ...string) map[string]float64 {
	t.Helper()
	code, stdout, stderr := run(t, append(args, "--json")...)
	var all map[string]any
	if err := json.Unmarshal([]byte(stdout), &all); code != 0 || err != nil {
		t.Fatalf("%v exited with %d: %s%s", args, code, stdout, stderr)
	}
	numbers := map[string]float64{}
	for key, value := range all {
		numbers[key], _ = value.(float64)
	}
	return numbers
}

func within(t *testing.T, got map[string]float64, key string, low, high float64) {
	t.Helper()
	if v, present := got[key]; !present || v < low || v > high {
		t.Errorf("%s must be from %v to %v in %v", key, low, high, got)
	}
}

// process is this program, serving on free ports.
type process struct {
	*exec.Cmd
	Listen, Admin string
	stderr        *bufio.Scanner
}

func serve(t *testing.T, args ...string) *process {
	p := &process{Cmd: exec.CommandContext(t.Context(), os.Args[0], append(args, "--listen", "127.0.0.1:0", "--admin", "127.0.0.1:0", "--json")...)}
	p.Env = append(os.Environ(), "RUN_AS_THRONG=1")
	stdout, err := p.StdoutPipe()
	must(t, err)
	stderr, err := p.StderrPipe()
	must(t, err)
	must(t, p.Start())
	p.stderr = bufio.NewScanner(stderr)
	if err := json.NewDecoder(stdout).Decode(p); err != nil {
		said, _ := io.ReadAll(stderr)
		t.Fatalf("%v did not start: %s", args, said)
	}
	return p
}

func (p *process) interrupt(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("one process cannot send another Ctrl-C on Windows")
	}
	must(t, p.Process.Signal(os.Interrupt))
	for p.stderr.Scan() {
		t.Log(p.stderr.Text())
	}
	must(t, p.Wait())
}

func TestDemoShowsItsFiguresAndStopsCleanly(t *testing.T) {
	p := serve(t, "demo", "--walkers", "600", "--bots", "3")
	for seen := false; !seen; {
		if !p.stderr.Scan() {
			t.Fatal("no row showed all awake and 3 clients")
		}
		row := strings.Fields(p.stderr.Text())
		seen = len(row) == 7 && row[2] == fmt.Sprint(604+town.Fixtures) && row[4] == "3" && row[6] != "0.0"
	}
	for _, transport := range []string{"udp", "websocket"} {
		got := figures(t, "bots", "--connect", p.Listen, "--count", "4", "--for", "1s", "--transport", transport)
		within(t, got, "connected", 4, 4)
		within(t, got, "disconnects", 0, 0)
		within(t, got, "decode_errors", 0, 0)
		within(t, got, "mean_in_view", 1, 608+town.Fixtures)
		within(t, got, "kbit_per_client", 1, 540)
	}
	p.interrupt(t)
}

// takeOnlyUDP takes a UDP port whose TCP port is free.
func takeOnlyUDP(t *testing.T) net.PacketConn {
	for tries := 1; ; tries++ {
		tcp, err := net.Listen("tcp", freePort)
		must(t, err)
		udp, err := net.ListenPacket("udp", tcp.Addr().String())
		must(t, tcp.Close())
		if err == nil {
			return udp
		}
		if tries == 20 {
			t.Fatal(err)
		}
	}
}

func TestFailuresAreOneLineWithTheRightCode(t *testing.T) {
	tcp, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer func() { _ = tcp.Close() }()
	udp := takeOnlyUDP(t)
	defer func() { _ = udp.Close() }()
	file := filepath.Join(t.TempDir(), "tracks.csv")
	must(t, os.WriteFile(file, []byte("frame,id,x,z\n0,1,2,3\n10,1,oops,3\n"), 0o600))

	for _, c := range []struct {
		args []string
		code int
		says string
	}{
		{[]string{"demo", "--listen", tcp.Addr().String()}, 1, "cannot listen on TCP port " + tcp.Addr().String()},
		{[]string{"demo", "--listen", udp.LocalAddr().String()}, 1, "cannot listen on UDP port"},
		{[]string{"demo", "--listen", "127.0.0.1:0", "--admin", tcp.Addr().String()}, 1, "cannot listen on TCP port"},
		{[]string{"serve", "--listen", "7777"}, 2, "HOST:PORT"},
		{[]string{"serve", "--listen", "0.0.0.0:0"}, 2, "--guests"},
		{[]string{"serve", "--admin", "0.0.0.0:0"}, 2, "--admin-token-file"},
		{[]string{"token", "ada"}, 2, "--token-key-file"},
		{[]string{"token", "ada", "--token-key-file", file}, 2, "needs 32"},
		{[]string{"demo", "--walkers", "-1"}, 2, "--walkers"},
		{[]string{"bots", "--transport", "pigeon"}, 2, "pigeon"},
		{[]string{"bots", "--count", "1", "--connect", udp.LocalAddr().String()}, 1, "joining"},
		{[]string{"bench", "replay", file}, 2, file + `:3: x is "oops"`},
		{[]string{"bench", "replay", file + ".missing"}, 2, "tracks.csv.missing"},
		{[]string{"bench", "replay", file, "--frame-rate", "0"}, 2, "--frame-rate"},
		{[]string{"bench", "nothing"}, 2, "crowd"},
		{[]string{"--nothing"}, 2, "--nothing"},
		{nil, 2, "demo"},
	} {
		if code, _, stderr := run(t, append([]string{}, c.args...)...); code != c.code || strings.Count(stderr, "\n") != 1 || !strings.Contains(stderr, c.says) {
			t.Errorf("%v: got %d and %q, want %d and %q", c.args, code, stderr, c.code, c.says)
		}
	}
}

func TestEveryCommandHasHelpWithAnExample(t *testing.T) {
	var check func(*cobra.Command, []string)
	check = func(cmd *cobra.Command, path []string) {
		if code, stdout, _ := run(t, append(path, "--help")...); code != 0 || !strings.Contains(stdout, "Examples:\n  throng ") {
			t.Errorf("%v: got %d and %s", path, code, stdout)
		}
		for _, sub := range cmd.Commands() {
			check(sub, append(path[:len(path):len(path)], sub.Name()))
		}
	}
	check(root(), nil)
}

// Bytes and frames are the same on every machine, so these targets can be tests.
func TestBandwidthAndSmoothnessMeetTheirTargets(t *testing.T) {
	crowd := figures(t, "bench", "crowd")
	within(t, crowd, "kbit_per_client", 1, 18)
	within(t, crowd, "updates_per_second", 300, 380)
	within(t, figures(t, "bench", "crowd", "--swarms"), "kbit_per_client", 55, 70)
	square := figures(t, "bench", "square", "--players", "150", "--seconds", "2")
	within(t, square, "mean_in_view", 41, 55)
	within(t, square, "busiest_tick_over_mean", 1, 8)
	hits := figures(t, "bench", "hits", "--shots", "10000")
	within(t, hits, "p99_error_cm", 0, 1)
	within(t, hits, "hit_rate", 0.999, 1)
	within(t, hits, "uncompensated_hit_rate", 0, 0.5)
	casts := figures(t, "bench", "casts")
	for key, most := range map[string]float64{"camera_bytes": 32, "pose_bytes": 34, "channelled_repeat_bytes": 16, "learned_3_events_bytes": 28, "max_angle_error_deg": 0.02} {
		within(t, casts, key, most/2, most)
	}
	smooth := figures(t, "bench", "smooth")
	within(t, smooth, "backward_frames", 0, 0)
	within(t, smooth, "rough_percent", 0, 0.099)
	within(t, smooth, "frames", 170_000, 190_000)
	replay := figures(t, "bench", "replay", "testdata/tracks.csv")
	within(t, replay, "tracks", 6, 6)
	within(t, replay, "bytes_per_entity_tick", 0.5, 2.5)
}
