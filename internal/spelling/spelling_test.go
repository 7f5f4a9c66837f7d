package spelling_test

import (
	"testing"

	"github.com/throng/throng/internal/spelling"
)

func TestEdits(t *testing.T) {
	for _, c := range []struct {
		a, b string
		want int
	}{
		{"", "", 0},
		{"net", "net", 0},
		{"", "net", 3},
		{"nett", "net", 1},
		{"set", "net", 1},
		{"nte", "net", 1},
		{"Net", "net", 1},
		{"ten", "net", 2},
		{"kitten", "sitting", 3},
	} {
		if got := spelling.Edits(c.a, c.b); got != c.want {
			t.Errorf("%q is %d edits from %q, want %d", c.a, got, c.b, c.want)
		}
		if got := spelling.Edits(c.b, c.a); got != c.want {
			t.Errorf("%q is %d edits from %q, want %d", c.b, got, c.a, c.want)
		}
	}
}
