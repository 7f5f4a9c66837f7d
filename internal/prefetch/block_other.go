//go:build !amd64 && !arm64

package prefetch

import "unsafe"

// Block does nothing on this processor.
func Block(unsafe.Pointer) {}

// Line does nothing on this processor.
func Line(unsafe.Pointer) {}
