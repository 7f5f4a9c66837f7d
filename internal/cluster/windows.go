//go:build !unix

package cluster

import (
	"errors"
	"os/exec"
)

func detach(*exec.Cmd) {}

// Freeze needs a signal that this system lacks.
func (*Process) Freeze() error { return errors.ErrUnsupported }

// Thaw undoes Freeze.
func (*Process) Thaw() error { return errors.ErrUnsupported }
