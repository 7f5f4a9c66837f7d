//go:build unix && !linux

package cluster

import "syscall"

// followParent is only possible on Linux.
func followParent(*syscall.SysProcAttr) {}
