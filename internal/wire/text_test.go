package wire_test

import (
	"testing"

	"github.com/throng/throng/internal/wire"
)

func TestCutText(t *testing.T) {
	const text = "aé山🙂"
	for limit, want := range map[int]string{-1: "", 0: "", 1: "a", 2: "a", 3: "aé", 5: "aé", 6: "aé山", 9: "aé山", 10: text, 11: text} {
		if got := wire.CutText(text, limit); got != want {
			t.Errorf("cut to %d bytes, it is %q, want %q", limit, got, want)
		}
	}
}
