package compat_test

import (
	"encoding/json"
	"io"
	"net/http"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/throng/throng/client"
	"github.com/throng/throng/server"
)

// commandLine has each command, flag and setting, and the keys of some commands' JSON.
func commandLine(t *testing.T) (lines []string) {
	binary := filepath.Join(t.TempDir(), "throng.exe")
	output(t, "go", "build", "-o", binary, module+"/cmd/throng")
	var walk func(path ...string)
	walk = func(path ...string) {
		name := strings.Join(append([]string{"throng"}, path...), " ")
		help := output(t, binary, append(path, "--help")...)
		lines = append(lines, name)
		for _, flag := range regexp.MustCompile(`(?m)^ +(?:-\w, )?(--[\w-]+)`).FindAllStringSubmatch(help, -1) {
			lines = append(lines, name+" "+flag[1])
		}
		_, commands, _ := strings.Cut(help, "Available Commands:\n")
		commands, _, _ = strings.Cut(commands, "\n\n")
		for line := range strings.Lines(commands) {
			walk(append(slices.Clone(path), strings.Fields(line)[0])...)
		}
	}
	walk()
	for _, args := range [][]string{{"--version"}, {"config"}, {"explain", "../../cmd/throng/testdata/scene.json"}, {"simulate", "--runs=1"}} {
		var answer any
		must(t, json.Unmarshal([]byte(output(t, binary, append(args, "--json")...)), &answer))
		lines = appendKeys(lines, "json "+args[0]+" ", answer)
	}
	return lines
}

func fetch(t *testing.T, s *server.Server, path string) []byte {
	response, err := http.Get("http://" + s.AdminAddress() + path)
	must(t, err)
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(response.Body)
	must(t, err)
	if response.StatusCode != http.StatusOK {
		t.Fatalf("%s: %s: %s", path, response.Status, body)
	}
	return body
}

func get(t *testing.T, s *server.Server, path string) (answer any) {
	must(t, json.Unmarshal(fetch(t, s, path), &answer))
	return answer
}

// routes has those of the admin address, with the keys of their answers, and the metrics.
func routes(t *testing.T) (lines []string) {
	s := start(t, newGame(), "")
	c, err := client.Dial(t.Context(), s.Address(), client.Options{Name: "ada"})
	must(t, err)
	defer func() { _ = c.Close() }()
	until(t, "Ada is seen", func() bool {
		must(t, c.Update(time.Now()))
		return c.Len() == 2 && get(t, s, "/api/world").(map[string]any)["clients"] == 1.0
	})
	for _, path := range []string{"/healthz", "/readyz", "/metrics", "/debug/pprof/"} {
		fetch(t, s, path)
		lines = append(lines, "route "+path)
	}
	for _, path := range []string{"/api/world", "/api/stats", "/api/clients", "/api/entities", "/api/settings", "/api/explain?client=ada"} {
		lines = append(lines, "route "+path)
		lines = appendKeys(lines, "route "+path+" ", get(t, s, path))
	}
	for _, m := range regexp.MustCompile(`# TYPE (throng_.*)`).FindAllSubmatch(fetch(t, s, "/metrics"), -1) {
		lines = append(lines, "metric "+string(m[1]))
	}
	// Some come only in a cluster or after a fault. The cluster's tests check this page against what is served.
	for _, name := range regexp.MustCompile("`(throng_\\w+_total)").FindAllSubmatch(read(t, "../../docs/operations.md"), -1) {
		lines = append(lines, "metric "+string(name[1])+" counter")
	}
	return lines
}

// appendKeys leaves out the keys that are data: ids, and the reasons for faults.
func appendKeys(lines []string, prefix string, value any) []string {
	switch v := value.(type) {
	case []any:
		for _, item := range v {
			lines = appendKeys(lines, prefix+"[]", item)
		}
	case map[string]any:
		for key, item := range v {
			if key[0] > '9' && !strings.HasSuffix(prefix, ".faults") {
				lines = appendKeys(append(lines, prefix+"."+key), prefix+"."+key, item)
			}
		}
	}
	return lines
}
