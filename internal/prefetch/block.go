//go:build amd64 || arm64

package prefetch

import "unsafe"

// Block starts to fetch 512 bytes, which is eight cache lines. It is only a hint, so they need not all exist.
//
//go:noescape
func Block(start unsafe.Pointer)
