package cluster

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"
	"time"
)

// The roles.
const (
	Worker  = "worker"
	Gateway = "gateway"
)

// stopPatience is longer than any drain that is getting anywhere.
const stopPatience = 30 * time.Second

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
	if err := launch(p, binary, append([]string{"--listen", anyPort, "--admin", anyPort}, args...), nil, log); err != nil {
		return nil, err
	}
	if err := p.await(ctx); err != nil {
		p.Kill()
		return nil, err
	}
	return p, nil
}

func launch(p *Process, binary string, args, environment []string, log io.Writer) error {
	out, in, err := os.Pipe()
	if err != nil {
		return err
	}
	defer func() { _ = in.Close() }()
	p.cmd = exec.Command(binary, append([]string{p.Role, "--json"}, args...)...)
	p.announced = make(chan error, 1)
	p.done = make(chan struct{})
	p.cmd.Env, p.cmd.Stdout, p.cmd.Stderr = append(os.Environ(), environment...), in, &prefixer{to: log, process: p}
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
		p.announced <- json.NewDecoder(out).Decode(&struct{ Listen, Admin *string }{&p.Listen, &p.Admin})
		_, _ = io.Copy(io.Discard, out) // the game may print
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

// Kill ends the process as a crash would.
func (p *Process) Kill() {
	_ = p.cmd.Process.Kill() // it may have ended
	<-p.done
}

// Stop drains the process, and returns how it ended.
func (p *Process) Stop() error {
	if p.cmd.Process.Signal(syscall.SIGTERM) != nil { // as it always does on Windows
		p.Kill()
	}
	select {
	case <-p.done:
	case <-time.After(stopPatience):
		p.Kill()
	}
	return p.err
}

// prefixer says whose each line of a log is.
type prefixer struct {
	to      io.Writer
	process *Process
	partial []byte
}

func (w *prefixer) Write(b []byte) (int, error) {
	w.partial = append(w.partial, b...)
	for end := bytes.IndexByte(w.partial, '\n'); end >= 0; end = bytes.IndexByte(w.partial, '\n') {
		prefix := fmt.Sprintf("%s %d: ", w.process.Role, w.process.cmd.Process.Pid)
		if w.partial[0] == '{' {
			prefix = ""
		}
		_, _ = w.to.Write(append([]byte(prefix), w.partial[:end+1]...)) // a process must not die of its log
		w.partial = w.partial[end+1:]
	}
	return len(b), nil
}
