package feed

import (
	"unsafe"

	"github.com/throng/throng/internal/prefetch"
)

// Some thousands of feeds do not fit in the processor's cache, so a lane would wait on memory for each part of each one.

// PrefetchSelf asks for the feed's own struct, without reading it. It leaves out the ring of packets, which is most of that.
func (f *Feed) PrefetchSelf() {
	ring := unsafe.Offsetof(f.inFlight)
	f.prefetchBytes(0, ring)
	f.prefetchBytes(ring+unsafe.Sizeof(f.inFlight), unsafe.Sizeof(*f))
}

func (f *Feed) prefetchBytes(from, to uintptr) {
	for offset := from; offset < to; offset += prefetch.BlockSize {
		prefetch.Block(unsafe.Add(unsafe.Pointer(f), offset))
	}
}

// PrefetchParts asks for what every Step reads through the feed. It should follow PrefetchSelf, a while later.
func (f *Feed) PrefetchParts() {
	f.conn.Prefetch()
	prefetchStart(f.slots)
	prefetchStart(f.refs)
	prefetchStart(f.older)
	prefetchStart(f.current)
	prefetchStart(f.dirty)
	if standing := f.config.Frame.Places[f.avatarAt].Standing; standing != nil {
		prefetch.Block(unsafe.Pointer(standing))
	}
}

func prefetchStart[T any](s []T) { prefetch.Block(unsafe.Pointer(unsafe.SliceData(s))) }
