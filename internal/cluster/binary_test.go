package cluster_test

import (
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/throng/throng/internal/cli"
	"github.com/throng/throng/internal/survey"
)

const (
	anyPort  = "127.0.0.1:0"
	patience = time.Minute
)

func until(t *testing.T, what string, condition func() bool) {
	t.Helper()
	frames := time.Tick(5 * time.Millisecond)
	deadline := time.Now().Add(patience)
	for !condition() {
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting until", what)
		}
		<-frames
	}
}

// command prepares this binary to run as some build, with no store but the one that its arguments name.
func command(ctx context.Context, build string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, os.Args[0], args...)
	cmd.Args = append(cmd.Args, "--build", build)
	cmd.Env = append(os.Environ(), cli.StoreVariable+"=")
	return cmd
}

// outcome is how a process has ended. Its code is -1 if it had to be killed.
type outcome struct {
	args        []string
	code        int
	output, log string
}

// run runs a build to its end. It may be called from any goroutine.
func run(t *testing.T, build string, args ...string) outcome {
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	var output, log strings.Builder
	cmd := command(ctx, build, args...)
	cmd.Stdout = &output
	cmd.Stderr = &log
	err := cmd.Run()
	if cmd.ProcessState == nil {
		log.WriteString(err.Error())
	}
	return outcome{cmd.Args[1:], cmd.ProcessState.ExitCode(), output.String(), log.String()}
}

// expect checks the exit code, and that the process has said some things.
func (o outcome) expect(t *testing.T, code int, phrases ...string) {
	t.Helper()
	said := o.output + o.log
	if o.code != code {
		t.Fatalf("%v exited with %d, want %d: %s", o.args, o.code, code, said)
	}
	for _, phrase := range phrases {
		if !strings.Contains(said, phrase) {
			t.Errorf("%v did not say %q: %s", o.args, phrase, said)
		}
	}
}

// report checks the exit code, and returns the one JSON object that check or migrate has printed.
func (o outcome) report(t *testing.T, code int) (result survey.Result) {
	t.Helper()
	o.expect(t, code, `"records":`, `"migrated":`, `"carried":`, `"unreadable":`, `"problems":[`)
	if err := json.Unmarshal([]byte(o.output), &result); err != nil {
		t.Fatalf("%v printed %q: %v", o.args, o.output, err)
	}
	return result
}
