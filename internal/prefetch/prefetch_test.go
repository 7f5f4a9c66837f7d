package prefetch

import (
	"testing"
	"unsafe"
)

func TestBlockIsOnlyAHint(t *testing.T) {
	Block(nil)
	small := [2]byte{1, 2}
	Block(unsafe.Pointer(&small))
	if small != [2]byte{1, 2} {
		t.Errorf("the memory now holds %v", small)
	}
}
