//go:build unix

// Package cputime reads the processor time that this process has used, on all its threads.
package cputime

import (
	"syscall"
	"time"
)

// Used returns the user and system time so far.
func Used() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // it fails only for a bad argument
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
