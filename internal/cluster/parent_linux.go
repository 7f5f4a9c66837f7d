package cluster

import "syscall"

// followParent ends a process if the one that holds its etcd is killed.
func followParent(a *syscall.SysProcAttr) { a.Pdeathsig = syscall.SIGKILL }
