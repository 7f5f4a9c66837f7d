package main

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/throng/throng/client"
	"github.com/throng/throng/relevance"
)

func write(t *testing.T, name, text string) string {
	file := filepath.Join(t.TempDir(), name)
	must(t, os.WriteFile(file, []byte(text), 0o600))
	return file
}

func TestEachSourceBeatsTheOneBefore(t *testing.T) {
	file := write(t, "a.toml", "[observer]\nfull_rate_cap = 1\nlow_density = 1\nguild_weight = 1\n[interest.low_tiers]\nfar_divisor = 1\n")
	t.Setenv("THRONG_OBSERVER_FULL_RATE_CAP", "2")
	t.Setenv("THRONG_OBSERVER_LOW_DENSITY", "2")
	got := figures(t, "config", "--set", "ObserverFullRateCap=3", "--config", file)
	for key, want := range map[string]float64{
		"observer.party_weight": 60, "interest.low_tiers.mid_divisor": 30, "interest.low_tiers.far_divisor": 1, "observer.guild_weight": 1,
		"observer.low_density": 2, "observer.full_rate_cap": 3,
	} {
		within(t, got, key, want, want)
	}
	if code, stdout, stderr := run(t, "config", "--set", "tik_rate=5"); code != 0 || !strings.Contains(stdout, "50ms") || !strings.Contains(stderr, "nearest is tick_rate") {
		t.Errorf("got %d, %s and %s", code, stdout, stderr)
	}
}

func explained(t *testing.T, args ...string) []relevance.Explanation {
	t.Helper()
	code, stdout, stderr := run(t, append(args, "--json")...)
	var answer struct{ Entities []relevance.Explanation }
	if err := json.Unmarshal([]byte(stdout), &answer); code != 0 || err != nil {
		t.Fatalf("got %d, %s and %s", code, stdout, stderr)
	}
	return answer.Entities
}

func TestExplainAScene(t *testing.T) {
	var got []string
	for _, e := range explained(t, "explain", "testdata/scene.json", "--set", "observer.visibility_budget=2", "--set", "observer.visibility_budgets=crate:1") {
		got = append(got, fmt.Sprint(e))
	}
	want := `{7 true true 29.17 2 120 1 60 pinned as the target; among the first 24 characters (the full-rate cap)}
{8 true false 124.17 0 120 1 10 in range; among the first 24 characters (the full-rate cap)}
{9 true false 75.83 1 120 1 60 in range; engaged, and among the first 12 within 40 m}
{10 false false 25 3 120 0 0 over budget: rank 3, and the budget for characters is 2 (3 once held)}
{11 true false 8.33 0 120 6 10 in range; by the tiers of normal priority, at 100 m; the speed cap lowers that from 12}
{12 true false 0 1 120 0 0 held already, and within the hysteresis: the budget for the class crate is 1 (2 once held); by the tiers of background priority, at 130 m}
{13 false false 0 -1 120 0 0 out of range: 140 m away, and seen within 120 m}`
	if strings.Join(got, "\n") != want {
		t.Errorf("got\n%s", strings.Join(got, "\n"))
	}
}

func TestExplainWorksOutDensity(t *testing.T) {
	for others, want := range map[int]float64{8: 100, 24: 75, 40: 50} {
		var entities []string
		for id := range others + 1 {
			entities = append(entities, fmt.Sprintf(`{"id": %d, "position": [60, 0, 0], "character": true, "range": 100}`, id))
		}
		file := write(t, "scene.json", `{"entities": [`+strings.Join(entities, ",")+"]}")
		if e := explained(t, "explain", file, "--set", "observer.range_scale_at_high_density=0.5", "--set", "observer.minimum_range=25")[0]; e.Range != want || e.Held != (want > 60) {
			t.Errorf("among %d: got %v", others, e)
		}
	}
}

func TestBadScenesAndSettingsAreNamedByLine(t *testing.T) {
	check := func(says string, args ...string) {
		t.Helper()
		if code, _, stderr := run(t, args...); code != 2 || strings.Count(stderr, "\n") != 1 || !strings.Contains(stderr, says) {
			t.Errorf("%v: got %d and %q, want %q", args, code, stderr, says)
		}
	}
	for entity, says := range map[string]string{
		`{"id": 1, "position": [0, 0, 0]}`:                        "id 1 is used on line 2 already",
		`{"position": [0, 0, 0]}`:                                 "an entity needs an id",
		`{"id": 2, "position": [0, 0]}`:                           "position must be [x, y, z]",
		`{"id": 2, "position": [0, null, 0]}`:                     "position must be [x, y, z]",
		`{"id": -2, "position": [0, 0, 0]}`:                       "id must be a whole number from 0 up",
		`{"id": 2, "position": [NaN, 0, 0]}`:                      "it is not JSON",
		`{"id": 2, "position": [0, 0, 0], "priority": "urgent"}`:  `priority is "urgent"`,
		`{"id": 2, "position": [0, 0, 0], "update_interval": 0}`:  "update_interval is 0",
		`{"id": 2, "position": [0, 0, 0], "character": "player"}`: "character must be true or false",
		`7`: "7 must be an object",
	} {
		check("scene.json:3: "+says, "explain", write(t, "scene.json", "{\"entities\": [\n{\"id\": 1, \"position\": [0, 0, 0]},\n"+entity+"\n]}"))
	}
	check("either", "explain")
	check("a.conf:2: interest.range is \"1,5\"", "serve", "--config", write(t, "a.conf", "\ninterest.range = 1,5"))
	check("no such file", "config", "--config", "missing.toml")
	check("has no value", "config", "--set", "tick_rate")
	check("--set: tick_rate is \"500\"", "bench", "crowd", "--set", "tick_rate=500")
}

func TestARunningServerTakesAChangeWholeOrNotAtAll(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no SIGHUP")
	}
	file := write(t, "a.conf", "interest.linger = 0")
	p := serve(t, "serve", "--ephemeral", "--walkers", "0", "--config", file)
	c, err := client.Dial(t.Context(), p.Listen, client.Options{Name: "Ada"})
	must(t, err)
	holds := func(kind string, want int) (last *client.Entity) {
		t.Helper()
		for frames, deadline, n := time.Tick(5*time.Millisecond), time.Now().Add(time.Minute), -1; n != want; <-frames {
			must(t, c.Update(time.Now()))
			if time.Now().After(deadline) {
				t.Fatalf("it holds %d of kind %s, not %d", n, kind, want)
			}
			n = 0
			for e := range c.Entities() {
				if e.Kind() == kind {
					n = n + 1
					last = e
				}
			}
		}
		return last
	}
	call := func(method, body, origin string, status int, says string) {
		t.Helper()
		request, err := http.NewRequestWithContext(t.Context(), method, "http://"+p.Admin+"/api/settings", strings.NewReader(body))
		must(t, err)
		request.Header.Set("Origin", origin)
		response, err := http.DefaultClient.Do(request)
		must(t, err)
		text, _ := io.ReadAll(response.Body)
		must(t, response.Body.Close())
		if response.StatusCode != status || !strings.Contains(string(text), says) {
			t.Errorf("%s %s: got %s and %s", method, body, response.Status, text)
		}
	}
	hangUp := func(text, logs string) {
		t.Helper()
		must(t, os.WriteFile(file, []byte(text), 0o600))
		must(t, p.Process.Signal(syscall.SIGHUP))
		for !strings.Contains(p.stderr.Text(), logs) {
			if !p.stderr.Scan() {
				t.Fatalf("the log never said %q", logs)
			}
		}
	}
	holds("Guard", 8)
	call("PATCH", `{"observer.visibility_budgets": "guard:2", "observer.visibility_budget_hysteresis": 0}`, "", 200, `"guard:2"`)
	holds("Guard", 2)
	call("PATCH", "observer.visibility_budgets=guard:5\ninterest.near_radius=500", "", 400, "the request:2: interest.near_radius")
	call("PATCH", "observer.visibility_budgets=guard:5\ntick_rate=30", "", 400, "restart")
	call("PATCH", "observer.visibility_budgets=guard:5", "http://example.com", 403, "")
	hangUp("observer.visibility_budgets=guard:5\ninterest.range=NaN", "a.conf:2")
	call("GET", "", "", 200, `"guard:2"`)
	hangUp("observer.visibility_budgets=guard:4\nobserver.visibility_budget_hysteresis=0", "guard:4")
	holds("Guard", 4)

	swarm := holds("Swarm", 3)
	code, stdout, stderr := run(t, "explain", "--admin", p.Admin, "--client", "Ada", "--entity", fmt.Sprint(swarm.ID()), "--json")
	if code != 0 || !strings.Contains(stdout, `"held":true`) || !strings.Contains(stdout, `"kind":"Swarm","bytes_per_second":`) || strings.Count(stdout, `"id"`) != 1 {
		t.Errorf("got %d, %s and %s", code, stdout, stderr)
	}
	if code, _, stderr := run(t, "explain", "--admin", p.Admin, "--client", "Bob"); code != 2 || !strings.Contains(stderr, `no client has the id or the name "Bob"`) {
		t.Errorf("got %d and %s", code, stderr)
	}
	p.interrupt(t)
}
