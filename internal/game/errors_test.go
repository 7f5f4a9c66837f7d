package game

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/throng/throng/internal/record"
	"github.com/throng/throng/internal/wire"
)

// afterASeam returns an error as the game gets it on another worker.
func afterASeam(t *testing.T, err error) error {
	t.Helper()
	call := record.Call{Failure: FailureOf(err).Parts}
	r := wire.NewReader(call.Append(nil))
	arrived := &Failure{Parts: record.ReadCall(&r).Failure}
	if r.Err() != nil {
		t.Fatal(r.Err())
	}
	return arrived.Err()
}

type textError string

func (e textError) Error() string { return string(e) }

func TestAFailureMatchesWhatItsErrorWrapped(t *testing.T) {
	errPoor := errors.New("too poor")
	wrapped := fmt.Errorf("buying: %w", errPoor)
	for name, c := range map[string]struct {
		err     error
		matches bool
	}{
		"itself":                      {errPoor, true},
		"wrapped":                     {wrapped, true},
		"joined":                      {errors.Join(ErrGone, wrapped), true},
		"passed on from a seam":       {fmt.Errorf("trading: %w", afterASeam(t, wrapped)), true},
		"another text":                {errors.New("too rich"), false},
		"another type with that text": {textError("too poor"), false},
	} {
		got := afterASeam(t, c.err)
		expect(t, name+": matches", errors.Is(got, errPoor), c.matches)
		expect(t, name+": text", got.Error(), c.err.Error())
	}
}

//nolint:errorlint // a game may compare these with ==
func TestSomeErrorsComeBackAsThemselves(t *testing.T) {
	for _, own := range []error{ErrGone, ErrUnknown, ErrKeyTaken, ErrCycle, ErrTimedOut, ErrNoSpace, ErrNoClient, ErrOwned, ErrPanicked, ErrUnreadable} {
		expect(t, own.Error(), afterASeam(t, own) == own, true)
	}
	local := textError("too poor")
	expect(t, "an error that has crossed no seam", FailureOf(local).Err() == local, true)
}

func TestAFailureStaysSmallEnoughToBeRead(t *testing.T) {
	long := errors.New(strings.Repeat("a", 2*maxErrorText))
	got := afterASeam(t, long)
	expect(t, "a long text is cut", len(got.Error()) <= maxErrorText, true)
	expect(t, "it still matches", errors.Is(got, long), true)

	deep := ErrGone
	for range 2 * record.MaxErrorParts {
		deep = fmt.Errorf("again: %w", deep)
	}
	passedOn := fmt.Errorf("passed on: %w", afterASeam(t, deep))
	expect(t, "parts", len(FailureOf(passedOn).Parts), record.MaxErrorParts)
}
