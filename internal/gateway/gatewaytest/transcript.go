package gatewaytest

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

// Transcript collects what a part has done, one line for each thing. The zero value is empty.
type Transcript struct{ lines []string }

// Addf adds a line.
func (tr *Transcript) Addf(format string, args ...any) {
	tr.lines = append(tr.lines, fmt.Sprintf(format, args...))
}

// Skip forgets the lines so far.
func (tr *Transcript) Skip() { tr.lines = nil }

// Expect ends the test unless the lines since the last call are exactly the wanted ones.
func (tr *Transcript) Expect(t testing.TB, want ...string) {
	t.Helper()
	if !slices.Equal(tr.lines, want) {
		t.Fatalf("the transcript is\n\t%s\nand should be\n\t%s", strings.Join(tr.lines, "\n\t"), strings.Join(want, "\n\t"))
	}
	tr.Skip()
}

// Equal ends the test unless a value is the wanted one.
func Equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

// Must ends the test if there is an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// CheckFinds tests a part's check of its invariants. Each of the faults damages a part that sound has just made. The
// check must pass before that, and must then give an error that has the fault's key in it.
func CheckFinds[Part any](t *testing.T, sound func(*testing.T) Part, check func(Part) error, faults map[string]func(Part)) {
	t.Helper()
	for words, damage := range faults {
		t.Run(words, func(t *testing.T) {
			part := sound(t)
			Must(t, check(part))
			damage(part)
			if err := check(part); err == nil || !strings.Contains(err.Error(), words) {
				t.Errorf("the check gave %v", err)
			}
		})
	}
}
