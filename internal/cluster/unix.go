//go:build unix

package cluster

import (
	"os/exec"
	"syscall"
)

// detach keeps a terminal's Ctrl-C from reaching the process, so that the cluster can stop in order.
func detach(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	followParent(cmd.SysProcAttr)
}

// Freeze stops the process where it is, as a long pause would.
func (p *Process) Freeze() error { return p.cmd.Process.Signal(syscall.SIGSTOP) }

// Thaw undoes Freeze.
func (p *Process) Thaw() error { return p.cmd.Process.Signal(syscall.SIGCONT) }
