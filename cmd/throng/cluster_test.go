package main

import (
	"encoding/json"
	"errors"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/throng/throng/examples/town"
	"github.com/throng/throng/internal/cluster"
	"github.com/throng/throng/internal/lab/failover"
	"github.com/throng/throng/internal/store/postgres/pgtest"
)

func TestClusterReplacesAKilledWorkerAndResumesItsWorld(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("there is no signal to stop it with")
	}
	data := t.TempDir()
	for _, walkers := range []string{"300", "5"} {
		cmd := exec.Command(os.Args[0], "cluster", "--restart", "--workers", "2", "--walkers", walkers, "--data", data, "--listen", "127.0.0.1:0", "--admin", "127.0.0.1:0", "--json")
		cmd.Env = append(os.Environ(), "RUN_AS_THRONG=1")
		cmd.Stderr = t.Output()
		stdout, err := cmd.StdoutPipe()
		must(t, errors.Join(err, cmd.Start()))
		t.Cleanup(func() { _ = cmd.Process.Kill() })
		var printed struct{ Listen, Admin string }
		must(t, json.NewDecoder(stdout).Decode(&printed))
		var described struct{ Processes []cluster.Process }
		text, err := os.ReadFile(filepath.Join(data, "cluster.json"))
		must(t, errors.Join(err, json.Unmarshal(text, &described)))
		if all := described.Processes; len(all) != 3 || all[0].Role != "worker" || all[2].Listen != printed.Listen || all[2].Admin != printed.Admin {
			t.Fatalf("it printed %+v, and wrote %s", printed, text)
		}
		victim, err := os.FindProcess(described.Processes[0].PID)
		must(t, errors.Join(err, victim.Kill()))
		for deadline := time.Now().Add(time.Minute); ; <-time.After(20 * time.Millisecond) {
			var world struct {
				Entities int
				Workers  []struct{ Entities int }
			}
			response, err := http.Get("http://" + printed.Admin + "/api/world")
			must(t, err)
			must(t, errors.Join(json.NewDecoder(response.Body).Decode(&world), response.Body.Close()))
			if w := world.Workers; world.Entities == 300+town.Fixtures && len(w) == 2 && w[0].Entities*w[1].Entities > 0 {
				break
			} else if time.Now().After(deadline) {
				t.Fatalf("the world is %+v", world)
			}
		}
		must(t, errors.Join(cmd.Process.Signal(os.Interrupt), cmd.Wait()))
	}
}

func TestAClusterOnPostgresSurvivesEveryFault(t *testing.T) {
	url := pgtest.New(t)
	t.Setenv("RUN_AS_THRONG", "1")
	code, stdout, stderr := run(t, "bench", "failover", "--walkers", "1000", "--bots", "6", "--freeze", "4", "--outage", "4", "--store", url, "--json", "--verbose")
	var r failover.Result
	if err := json.Unmarshal([]byte(stdout), &r); code != 0 || err != nil || len(r.Faults) != 7 {
		t.Fatalf("it exited with %d: %s%s", code, stdout, stderr)
	}
	for _, f := range r.Faults {
		planned := f.Name == "restart all in turn" || strings.HasSuffix(f.Name, "away")
		moves := f.Name == "restart all in turn" || f.Name == "kill a gateway"
		if f.Lost+f.Doubled+f.SessionsLost > 0 || planned && f.CommandsLost > 0 || moves != (f.Reconnects > 0) {
			t.Errorf("%+v", f)
		}
	}
	if r.StaleTicks+r.StaleWrites > 0 || r.TicksWithoutStore <= r.TicksWithoutEtcd {
		t.Errorf("%+v", r)
	}
}

func TestTheDeploymentsUseFlagsThatExist(t *testing.T) {
	for file, want := range map[string]int{"compose.yaml": 3, "kubernetes.yaml": 2} {
		text, err := os.ReadFile(filepath.Join("../../deploy", file))
		must(t, err)
		lines := regexp.MustCompile(`\[((?:worker|gateway),[^\]]*)\]`).FindAllStringSubmatch(string(text), -1)
		if len(lines) != want {
			t.Errorf("%s has %d command lines", file, len(lines))
		}
		for _, line := range lines {
			args := strings.Fields(strings.NewReplacer(",", "", `"`, "", "$(POD_IP)", "127.0.0.1", "$(NODE_IP)", "127.0.0.1").Replace(line[1]))
			// It gets as far as wanting what the environment would give it.
			if _, _, stderr := run(t, args...); !strings.Contains(stderr, "THRONG_STORE") {
				t.Errorf("%v: %s", args, stderr)
			}
		}
	}
}
