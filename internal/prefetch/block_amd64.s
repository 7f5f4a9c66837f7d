#include "textflag.h"

// func Block(start unsafe.Pointer)
TEXT ·Block(SB), NOSPLIT, $0-8
	MOVQ start+0(FP), AX
	PREFETCHT0 0(AX)
	PREFETCHT0 64(AX)
	PREFETCHT0 128(AX)
	PREFETCHT0 192(AX)
	PREFETCHT0 256(AX)
	PREFETCHT0 320(AX)
	PREFETCHT0 384(AX)
	PREFETCHT0 448(AX)
	RET

// func Line(start unsafe.Pointer)
TEXT ·Line(SB), NOSPLIT, $0-8
	MOVQ start+0(FP), AX
	PREFETCHT0 0(AX)
	RET
