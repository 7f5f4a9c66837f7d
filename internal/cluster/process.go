package cluster

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"syscall"
	"time"

	"github.com/throng/throng/internal/cli"
)

// The roles.
const (
	Worker  = "worker"
	Gateway = "gateway"
)

// stopTimeout is longer than any drain that is making progress.
const stopTimeout = 30 * time.Second

// Process is a worker or a gateway.
type Process struct {
	Role   string `json:"role"`
	PID    int    `json:"pid"`
	Listen string `json:"listen"`
	Admin  string `json:"admin"`

	cmd       *exec.Cmd
	announced chan error
	done      chan struct{}
	err       error
}

// Serve runs one command that stands alone and announces its addresses, such as `serve`, on free ports.
func Serve(ctx context.Context, binary, command string, args []string, log io.Writer) (*Process, error) {
	p := &Process{Role: command}
	args = append([]string{"--listen", anyPort, "--admin", anyPort}, args...)
	if err := launch(p, binary, args, nil, log); err != nil {
		return nil, err
	}
	if err := p.await(ctx); err != nil {
		p.Kill()
		return nil, err
	}
	return p, nil
}

// launch starts a process, and does not wait for it to be ready.
func launch(p *Process, binary string, args, environment []string, log io.Writer) error {
	out, in, err := os.Pipe()
	if err != nil {
		return err
	}
	defer func() { _ = in.Close() }()
	p.cmd = exec.Command(binary, append([]string{p.Role, "--json"}, args...)...)
	p.announced = make(chan error, 1)
	p.done = make(chan struct{})
	p.cmd.Env = append(os.Environ(), environment...)
	p.cmd.Stdout = in
	p.cmd.Stderr = &prefixer{to: log, process: p}
	detach(p.cmd)
	if err := p.cmd.Start(); err != nil {
		_ = out.Close()
		return fmt.Errorf("cannot run %s: %w", binary, err)
	}
	p.PID = p.cmd.Process.Pid
	go func() {
		p.err = p.cmd.Wait()
		close(p.done)
	}()
	go func() {
		defer func() { _ = out.Close() }()
		addresses := struct{ Listen, Admin *string }{Listen: &p.Listen, Admin: &p.Admin}
		p.announced <- json.NewDecoder(out).Decode(&addresses)
		_, _ = io.Copy(io.Discard, out) // The game may print more, and must not block.
	}()
	return nil
}

// await returns once the process is ready and has said where it is.
func (p *Process) await(ctx context.Context) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case err := <-p.announced:
		if err != nil {
			_ = p.Stop()
			return fmt.Errorf("a %s did not start (%w); its log says why", p.Role, cmp.Or(p.err, err))
		}
		return nil
	}
}

// Done is closed once the process has ended.
func (p *Process) Done() <-chan struct{} { return p.done }

func (p *Process) ended() bool {
	select {
	case <-p.done:
		return true
	default:
		return false
	}
}

// Kill ends the process as a crash would.
func (p *Process) Kill() {
	_ = p.cmd.Process.Kill() // The process may have ended already.
	<-p.done
}

// Stop drains the process, and returns how it ended.
func (p *Process) Stop() error {
	if err := p.cmd.Process.Signal(syscall.SIGTERM); err != nil {
		p.Kill() // The signal always fails on Windows.
	}
	select {
	case <-p.done:
	case <-time.After(stopTimeout):
		p.Kill()
	}
	return p.err
}

// prefixer starts each line of a process's log with its role and its id. It leaves a line of JSON as it is.
type prefixer struct {
	to      io.Writer
	process *Process
	partial []byte
}

func (w *prefixer) Write(b []byte) (int, error) {
	w.partial = append(w.partial, b...)
	for {
		end := bytes.IndexByte(w.partial, '\n')
		if end < 0 {
			return len(b), nil
		}
		prefix := fmt.Sprintf("%s %d: ", w.process.Role, w.process.cmd.Process.Pid)
		if w.partial[0] == '{' {
			prefix = ""
		}
		_, _ = w.to.Write(append([]byte(prefix), w.partial[:end+1]...)) // A failure to log must not end the process.
		w.partial = w.partial[end+1:]
	}
}

// Successor returns a process to add in the place of one that has ended.
func (p *Process) Successor() *Process {
	return &Process{Role: p.Role, Listen: p.Listen, Admin: p.Admin}
}

// Ask decodes what a process's admin address answers.
func (p *Process) Ask(ctx context.Context, path string, into any) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+cli.Dialable(p.Admin)+path, nil)
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	return json.NewDecoder(response.Body).Decode(into)
}
