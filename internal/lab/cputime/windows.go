//go:build windows

package cputime

import (
	"syscall"
	"time"
)

// Used returns the user and system time so far.
func Used() time.Duration {
	var created, exited, kernel, user syscall.Filetime
	process, _ := syscall.GetCurrentProcess() // a constant
	_ = syscall.GetProcessTimes(process, &created, &exited, &kernel, &user)
	units := func(t syscall.Filetime) time.Duration {
		return time.Duration(t.HighDateTime)<<32 | time.Duration(t.LowDateTime)
	}
	return (units(kernel) + units(user)) * 100 * time.Nanosecond
}
