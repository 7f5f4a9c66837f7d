// Package prefetch asks the processor for memory that will soon be needed, without waiting for it.
// Go's compiler offers no way to ask, so each processor has a few lines of assembly. The package never reads or writes that memory.
package prefetch

// BlockSize is the bytes that [Block] asks for.
const BlockSize = 512
