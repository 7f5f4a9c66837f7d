//go:build amd64 || arm64

package prefetch

import "unsafe"

// Block starts to fetch 512 bytes, which is eight cache lines. The fetch is only a hint, so the bytes need not all exist.
//
//go:noescape
func Block(start unsafe.Pointer)

// Line starts to fetch one cache line.
//
//go:noescape
func Line(start unsafe.Pointer)
