package main

import (
	"bufio"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"math/big"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/throng/throng/ability"
	"github.com/throng/throng/client"
	"github.com/throng/throng/internal/cluster"
	"github.com/throng/throng/internal/protocol"
	"github.com/throng/throng/internal/store/postgres/pgtest"
	"github.com/throng/throng/internal/survey"
)

const freePort = "127.0.0.1:0"

func read(t *testing.T, path ...string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(path...))
	must(t, err)
	return strings.ReplaceAll(string(text), "\r\n", "\n")
}

// The blocks are read from the pages, and one that this test does not know how to run fails it.
func TestThePagesSnippetsRun(t *testing.T) {
	repository, err := filepath.Abs("../..")
	must(t, err)
	pages := []string{"README.md", "sdk/js/README.md"}
	docs, err := os.ReadDir(filepath.Join(repository, "docs"))
	must(t, err)
	for _, file := range docs {
		// The two that are left out have tests of their own.
		if name := file.Name(); strings.HasSuffix(name, ".md") && name != "tutorial.md" && name != "compatibility.md" {
			pages = append(pages, "docs/"+name)
		}
	}
	// Several blocks run at once, since most of their time is spent waiting for a cluster to form.
	var blocks sync.WaitGroup
	defer blocks.Wait()
	turns := make(chan struct{}, 3)
	found := map[string]bool{}
	for _, page := range pages {
		text := read(t, repository, page)
		for _, at := range regexp.MustCompile("(?ms)^[ \t]*```(.*?)\n(.*?)^[ \t]*```").FindAllStringSubmatchIndex(text, -1) {
			language := text[at[2]:at[3]]
			block := text[at[4]:at[5]]
			// Go is for the root package's test and TypeScript for the SDK's. The others are pseudo-code and a diagram.
			if language == "go" || slices.Contains([]string{"sdk/js/README.md ts", "docs/protocol.md text", "docs/architecture.md "}, page+" "+language) {
				continue
			}
			found[language] = true
			name := fmt.Sprint(page, ":", 1+strings.Count(text[:at[0]], "\n"))
			blocks.Go(func() {
				turns <- struct{}{}
				defer func() { <-turns }()
				t.Run(name, func(t *testing.T) { newShell(t, repository, page).block(language, block) })
			})
		}
	}
	if !found["sh"] || !found["toml"] || !found["json"] {
		t.Errorf("the only blocks found are %v", found)
	}
}

// decodes checks that a block has the very keys that the server writes.
func decodes(t *testing.T, block string) {
	block = strings.ReplaceAll(block, "<base64>", "AAAA")
	first, _, _ := strings.Cut(block, ":")
	into := map[string]any{
		`{"token"`: &protocol.JoinResponse{}, `{"version"`: &protocol.Welcome{}, `{"id"`: &ability.Template{}, `{"records"`: &survey.Report{},
	}[first]
	if into == nil {
		t.Fatalf("no type is known to begin with %s", first)
	}
	decoder := json.NewDecoder(strings.NewReader(block))
	decoder.DisallowUnknownFields()
	must(t, decoder.Decode(into))
	written, err := json.Marshal(into)
	var got, want any
	must(t, errors.Join(err, json.Unmarshal(written, &got), json.Unmarshal([]byte(block), &want)))
	if !reflect.DeepEqual(got, want) {
		t.Errorf("the server would write %s", written)
	}
}

// shell runs one block's lines. It puts an address of the test's own in the place of every one that they name or imply.
type shell struct {
	t                              *testing.T
	repository, page, self, folder string
	environment                    []string
	running                        []*process
	// demo is the server for lines that need one.
	demo *process
	ada  *client.Client
}

func newShell(t *testing.T, repository, page string) *shell {
	self, err := os.Executable()
	must(t, err)
	// Whoever runs the tests may have a store of their own in THRONG_STORE.
	environment := slices.DeleteFunc(os.Environ(), func(pair string) bool { return strings.HasPrefix(pair, "THRONG_") })
	return &shell{t: t, repository: repository, page: page, self: self, folder: t.TempDir(), environment: append(environment, "RUN_AS_THRONG=1")}
}

func (s *shell) block(language, text string) {
	switch language {
	case "sh":
		s.script(text)
	case "toml":
		s.finish(s.self, "config", "--config", write(s.t, "settings.toml", text))
	case "json":
		decodes(s.t, text)
	default:
		s.t.Fatalf("no test runs a block of %q", language)
	}
}

func (s *shell) script(block string) {
	for line := range strings.Lines(block) {
		if s.page == "README.md" && regexp.MustCompile(`throng(@\S+)? new `).MatchString(line) {
			continue // that has a test of its own
		}
		for command := range strings.SplitSeq(regexp.MustCompile(`(^|\s)#.*`).ReplaceAllString(line, ""), " && ") {
			command = strings.TrimSpace(command)
			if command != "" {
				s.t.Log(command)
				s.command(command)
			}
		}
	}
	s.stop()
}

func (s *shell) command(line string) {
	t := s.t
	if strings.ContainsAny(line, "|;&<>`(\\") {
		t.Fatal("that needs a real shell")
	}
	words := regexp.MustCompile(`"[^"]*"|'[^']*'|\S+`).FindAllString(strings.Replace(line, "go run ./cmd/throng ", "throng ", 1), -1)
	for i, word := range words {
		words[i] = strings.Trim(word, `"'`)
	}
	// These would run the tests again, so it is enough that something else runs them.
	elsewhere, known := map[string][2]string{
		"go test ./...":                        {".ci/run", `(?m) go test \./\.\.\.$`},
		"npm ci":                               {".ci/run", `cd sdk/js && npm ci `},
		"npm run check":                        {".ci/run", `cd sdk/js .* npm run check `},
		"TOWN_SERVER=/path/to/throng npm test": {".ci/run", `cd sdk/js .* TOWN_SERVER=\S+/throng npm test`},
		"npm pack":                             {"sdk/js/test/package.test.ts", `(?s)'npm', 'pack'.*'npm', 'install'`},
	}[line]
	program := words[0]
	args := words[1:]
	switch {
	case known:
		if !regexp.MustCompile(elsewhere[1]).MatchString(read(t, s.repository, elsewhere[0])) {
			t.Errorf("%s does not run that", elsewhere[0])
		}
	case program == "export":
		s.export(args)
	case (program == "throng" || program == "mygame") && len(args) > 0:
		s.throng(args)
	case program == "curl":
		s.curl(args)
	case program == "pg_dump" || program == "pg_restore":
		s.postgres(program, args)
	default:
		t.Fatal("no test knows how to run that")
	}
}

func (s *shell) export(pairs []string) {
	t := s.t
	for _, pair := range pairs {
		name, value, _ := strings.Cut(pair, "=")
		switch name {
		case "THRONG_SECRET", "THRONG_TOKEN_KEY":
			value = strings.Repeat("0123456789abcdef", 4)
		case "THRONG_STORE":
			value = pgtest.New(t)
		case "THRONG_ETCD":
			etcd := &cluster.Etcd{Dir: t.TempDir()}
			must(t, etcd.Start())
			t.Cleanup(etcd.Stop)
			value = regexp.MustCompile(`[^,]+`).ReplaceAllString(value, etcd.URL)
		default:
			t.Fatalf("no value is known for %s", name)
		}
		s.environment = append(s.environment, name+"="+value)
	}
}

func (s *shell) throng(args []string) {
	t := s.t
	for i := 1; i < len(args); i++ {
		flag := args[i-1]
		switch {
		case flag == "--listen" || flag == "--admin" || flag == "--link" || flag == "--webtransport":
			args[i] = freePort
		case flag == "--public":
			args[i] = "https://127.0.0.1"
		case flag == "--runs":
			args[i] = "1"
		case flag == "--entity":
			s.town()
			args[i] = fmt.Sprint(s.ada.Avatar().ID())
		case flag == "--tls-cert":
			certify(t, s.folder)
		case strings.HasPrefix(args[i], "cmd/"):
			args[i] = filepath.Join(s.repository, args[i])
		case strings.Contains(args[i], ":") || flag == "--advertise":
			t.Fatalf("%s may be an address, and nothing is known to take its place", args[i])
		}
	}
	switch args[0] {
	case "demo", "serve", "cluster":
		s.start(append(args, "--walkers", "20", "--listen", freePort)...)
	case "gateway":
		s.start(append(args, "--listen", freePort)...)
	case "worker":
		s.start(append(args, "--walkers", "20")...)
	case "explain":
		if slices.Contains(args, "--client") {
			args = append(args, "--admin", s.town().Admin)
		}
		s.finish(s.self, args...)
	case "backup", "check":
		s.town()
		s.finish(s.self, args...)
	case "migrate":
		s.town()
		if out, err := s.prepare(s.self, args).CombinedOutput(); err != nil || !strings.Contains(string(out), "rewritten") {
			t.Fatalf("%v: %s", err, out)
		}
	case "generate", "simulate", "token":
		s.finish(s.self, args...)
	default:
		t.Fatal("no test knows how to run that")
	}
}

func (s *shell) prepare(program string, args []string) *exec.Cmd {
	cmd := exec.CommandContext(s.t.Context(), program, args...)
	cmd.Dir = s.folder
	cmd.Env = s.environment
	return cmd
}

// finish runs a command that ends by itself. It must log nothing, since a setting that is gone earns only a warning.
func (s *shell) finish(program string, args ...string) []byte {
	var stderr strings.Builder
	cmd := s.prepare(program, args)
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if err != nil || stderr.Len() > 0 {
		s.t.Fatalf("%v ended with %v: %s%s", args, err, stdout, &stderr)
	}
	return stdout
}

// start is serve for any role, with the block's folder and environment.
func (s *shell) start(args ...string) *process {
	t := s.t
	if runtime.GOOS == "windows" {
		t.Skip("there is no signal to stop a server with")
	}
	p := &process{Cmd: s.prepare(s.self, append(args, "--admin", freePort, "--json"))}
	stdout, errOut := p.StdoutPipe()
	stderr, errErr := p.StderrPipe()
	must(t, errors.Join(errOut, errErr, p.Start()))
	p.stderr = bufio.NewScanner(stderr)
	if err := json.NewDecoder(stdout).Decode(p); err != nil {
		said, _ := io.ReadAll(stderr)
		t.Fatalf("%v did not start: %s", args, said)
	}
	s.running = append(s.running, p)
	return p
}

func (s *shell) stop() {
	if s.ada != nil {
		must(s.t, s.ada.Close()) // or a gateway would wait for her to move
	}
	for _, p := range slices.Backward(s.running) {
		p.interrupt(s.t)
	}
	s.running = nil
	s.demo = nil
	s.ada = nil
}

// town returns a demo that keeps its world in the usual folder, and has Ada and two bots in it.
func (s *shell) town() *process {
	if s.demo == nil {
		s.demo = s.start("demo", "--walkers", "20", "--bots", "2", "--data", "throng-data", "--listen", freePort)
		s.join(s.demo)
		s.until("the bots have joined", func() bool { return strings.Count(s.ask(s.demo, http.MethodGet, "/api/clients"), `"Bot `) == 2 })
	}
	return s.demo
}

// join has Ada join, and returns once she and her first apple are in the store.
func (s *shell) join(p *process) {
	c, err := client.Dial(s.t.Context(), p.Listen, client.Options{Name: "Ada", Account: "ada"})
	must(s.t, err)
	s.ada = c
	s.until("Ada has an apple", func() bool {
		must(s.t, c.Update(time.Now()))
		return c.Avatar() != nil && s.apple(p) == `{"apple":1}`
	})
}

func (s *shell) apple(p *process) string {
	return s.ask(p, http.MethodPost, "/api/players/Ada/items/apple")
}

func (s *shell) ask(p *process, method, path string) string {
	request, err := http.NewRequestWithContext(s.t.Context(), method, "http://"+p.Admin+path, nil)
	must(s.t, err)
	request.Header.Set("Idempotency-Key", fmt.Sprint(p.Process.Pid))
	response, err := http.DefaultClient.Do(request)
	must(s.t, err)
	answer, err := io.ReadAll(response.Body)
	must(s.t, errors.Join(err, response.Body.Close()))
	return strings.TrimSpace(string(answer))
}

func (s *shell) until(what string, condition func() bool) {
	for polls, deadline := time.Tick(10*time.Millisecond), time.Now().Add(time.Minute); !condition(); <-polls {
		if time.Now().After(deadline) {
			s.t.Fatalf("it never came about that %s", what)
		}
	}
}

func (s *shell) curl(args []string) {
	t := s.t
	if _, err := exec.LookPath("curl"); err != nil {
		t.Skip("there is no curl")
	}
	for i := 0; i < len(args); i++ {
		if path, is := strings.CutPrefix(strings.TrimPrefix(args[i], "http://"), "127.0.0.1:7778/"); is {
			args[i] = s.town().Admin + "/" + path
			continue
		}
		if !slices.Contains([]string{"-X", "-H", "-d"}, args[i]) {
			t.Fatalf("%s is neither the admin address nor a known option", args[i])
		}
		i++ // Skip the option's value.
	}
	out := s.finish("curl", append([]string{"--disable", "--noproxy", "*", "--fail", "--silent", "--show-error"}, args...)...)
	var answer struct{ Warnings []string }
	if err := json.Unmarshal(out, &answer); err != nil || len(answer.Warnings) > 0 {
		t.Errorf("it answers %s", out)
	}
}

// postgres dumps a cluster that is running, or restores into an empty database and finds that cluster's world there.
func (s *shell) postgres(program string, args []string) {
	t := s.t
	store := pgtest.New(t)
	if _, err := exec.LookPath(program); err != nil && os.Getenv("REQUIRE_POSTGRES") == "" {
		t.Skip("there is no " + program)
	}
	known := regexp.MustCompile(`^(--dbname=)?"?\$THRONG_STORE$|^--format=\w+$|^(--file=)?\w+\.dump$`)
	if i := slices.IndexFunc(args, func(arg string) bool { return !known.MatchString(arg) }); i >= 0 {
		t.Fatalf("nothing is known of %s", args[i])
	}
	if !strings.Contains(fmt.Sprint(args), "$THRONG_STORE") {
		t.Fatal("that names no database")
	}
	for i := range args {
		args[i] = strings.NewReplacer(`"`, "", "$THRONG_STORE", store).Replace(args[i])
	}
	open := func() *process {
		return s.start("cluster", "--workers", "1", "--walkers", "20", "--store", store, "--data", t.TempDir(), "--listen", freePort)
	}
	if program == "pg_dump" {
		s.join(open())
		s.finish(program, args...)
	} else {
		s.finish(program, args...)
		if s.apple(open()) != `{"apple":2}` {
			t.Error("Ada and her apple are not in the restored world")
		}
	}
	s.stop()
}

// certify writes cert.pem and key.pem.
func certify(t *testing.T, folder string) {
	private, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(t, err)
	template := &x509.Certificate{SerialNumber: big.NewInt(1), NotAfter: time.Now().Add(time.Hour)}
	certificate, errCertificate := x509.CreateCertificate(rand.Reader, template, template, private.Public(), private)
	key, errKey := x509.MarshalPKCS8PrivateKey(private)
	must(t, errors.Join(errCertificate, errKey,
		os.WriteFile(filepath.Join(folder, "cert.pem"), pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}), 0o600),
		os.WriteFile(filepath.Join(folder, "key.pem"), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}), 0o600)))
}
