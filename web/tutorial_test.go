package web_test

import (
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/input"
)

// reader follows docs/tutorial.md.
type reader struct {
	t         *testing.T
	dir, game string
	browser   bool
	serves    int
}

func TestTheTutorialWorksAsWritten(t *testing.T) {
	page, err := os.ReadFile("../docs/tutorial.md")
	must(t, err)
	r := &reader{t: t, dir: "..", game: filepath.Join(t.TempDir(), "My <game> #1"), browser: findChromium(t) != ""}
	steps := regexp.MustCompile("(?s)as `([^`]+)`:\n\n```\\w+\n(.*?)```|In `([^`]+)`, put ([^\n]*)|```sh\n(.*?)```")
	for _, step := range steps.FindAllStringSubmatch(strings.ReplaceAll(string(page), "\r\n", "\n"), -1) {
		switch {
		case step[1] != "":
			must(t, os.WriteFile(filepath.Join(r.dir, step[1]), []byte(step[2]), 0o666))
		case step[3] != "":
			r.edit(filepath.Join(r.dir, step[3]), step[4])
		default:
			for line := range strings.Lines(step[5]) {
				r.run(strings.Fields(line))
			}
		}
	}
	if r.serves != 3 {
		t.Errorf("the game was served %d times", r.serves)
	}
}

func (r *reader) edit(path, how string) {
	data, err := os.ReadFile(path)
	must(r.t, err)
	text := string(data)
	for _, put := range regexp.MustCompile("`([^`]+)` (?:at the top|before `([^`]+)`)").FindAllStringSubmatch(how, -1) {
		if !strings.Contains(text, put[2]) {
			r.t.Fatalf("%s has no %s", path, put[2])
		}
		text = strings.Replace(text, put[2], put[1]+"\n"+put[2], 1)
	}
	must(r.t, os.WriteFile(path, []byte(text), 0o666))
}

func (r *reader) command(program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(r.t.Context(), program, args...)
	cmd.Dir = r.dir
	cmd.Stderr = r.t.Output()
	return cmd
}

func (r *reader) do(program string, args ...string) {
	if said, err := r.command(program, args...).Output(); err != nil {
		r.t.Fatalf("%s %v: %v\n%s", program, args, err, said)
	}
}

func (r *reader) run(words []string) {
	line := strings.Join(words, " ")
	switch {
	case line == "cd ../mygame":
		r.dir = r.game
	case strings.HasSuffix(line, " new ../mygame"):
		r.do(words[0], append(words[1:len(words)-1], r.game)...)
	case strings.HasPrefix(line, "go run . serve"):
		r.serve(words[3:])
	case line == "go generate" && !r.browser:
		r.t.Log("with no Chromium to try it in, the page is not built again")
	default:
		r.do(words[0], words[1:]...)
	}
}

// serve builds first, since `go run` would leave its child behind when it is killed.
func (r *reader) serve(args []string) {
	r.do("go", "build", "-o", "game.exe")
	server := r.command(filepath.Join(r.dir, "game.exe"), append(args, "--listen=127.0.0.1:0", "--admin=127.0.0.1:0", "--json")...)
	stdout, err := server.StdoutPipe()
	must(r.t, err)
	must(r.t, server.Start())
	defer func() {
		must(r.t, server.Process.Kill())
		_, _ = io.Copy(io.Discard, stdout)
		_ = server.Wait()
	}()
	var at struct{ Listen string }
	must(r.t, json.NewDecoder(stdout).Decode(&at))
	r.serves++
	if r.browser && r.serves == 2 {
		r.t.Run("in a browser", func(t *testing.T) { r.play(t, at.Listen) })
	}
}

// The page keeps its client to itself, so the test watches what it draws.
const watchCanvas = `dots = []; names = [];
	const pen = CanvasRenderingContext2D.prototype, {scale, arc, fillText} = pen;
	pen.scale = function (...a) { dots = []; names = []; scale.apply(this, a) };
	pen.arc = function (...a) { dots.push({x: a[0], y: a[1], colour: this.fillStyle}); arc.apply(this, a) };
	pen.fillText = function (...a) { names.push(a[0]); fillText.apply(this, a) };
	crows = () => dots.filter((dot) => dot.colour === '#ffffff')`

func (r *reader) play(t *testing.T, address string) {
	tsc, _ := filepath.Abs("node_modules/.bin/tsc")
	if os.Getenv("REQUIRE_BROWSER") != "" {
		r.do(tsc)
	}
	b := open(t, address+"/?name=<b>x</b>", watchCanvas)
	b.wait(`crows().length === 5 && dots.length > 500 && names.join() === '<b>x</b>' && document.body.innerText.startsWith('Coins: ')`)
	b.until("a crow is hit", func() bool {
		return b.eval(`dispatchEvent(new PointerEvent('pointerdown', {clientX: crows()[0].x, clientY: crows()[0].y})), crows().length < 5`) == "true"
	})

	const coin = `dots.find((dot) => dot.colour === '#ffd447')`
	b.eval(`before = ` + coin + `.x`)
	b.key("KeyD", input.DispatchKeyEventTypeKeyDown)
	b.wait(coin + `.x < before - 20`)
}
