// Package allocs lets a test bound the memory that some work asks for.
package allocs

import (
	"runtime"
	"testing"
)

// Limit fails the test if more than some bytes are allocated while work runs, by any goroutine.
func Limit(t testing.TB, bytes int, work func()) {
	t.Helper()
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	work()
	runtime.ReadMemStats(&after)
	if used := after.TotalAlloc - before.TotalAlloc; used > uint64(bytes) {
		t.Errorf("%d bytes were allocated, and the limit is %d", used, bytes)
	}
}
