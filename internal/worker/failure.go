package worker

import (
	"errors"
	"reflect"
	"slices"

	"github.com/throng/throng/internal/wire"
)

// The limits on what is kept of an error.
const (
	maxErrorText  = 16 << 10
	maxErrorParts = 16
)

// ownErrors come back as themselves, so that == works on them too.
var ownErrors = []error{ErrGone, ErrUnknown, ErrKeyTaken, ErrCycle, ErrTimedOut, ErrNoSpace, ErrNoClient, ErrOwned, ErrPanicked}

// failure is an error that can cross a seam and be saved. It keeps the type and the text of each error that the original
// wraps, which is enough for errors.Is to find a game's own.
type failure struct {
	// parts begins with the error itself.
	parts []errorPart
	// original is set on the worker where it happened.
	original error
}

type errorPart struct{ goType, text string }

func partOf(err error) errorPart {
	return errorPart{reflect.TypeOf(err).String(), wire.CutText(err.Error(), maxErrorText)}
}

// failureOf calls an error's methods, so for one of the game's it must be used within a run.
func failureOf(err error) *failure {
	f := &failure{original: err}
	f.add(err)
	return f
}

func (f *failure) add(err error) {
	if err == nil || len(f.parts) >= maxErrorParts {
		return
	}
	switch wrapper := err.(type) { //nolint:errorlint // this walks the chain
	case *failure:
		f.parts = append(f.parts, wrapper.parts[:min(len(wrapper.parts), maxErrorParts-len(f.parts))]...)
	case interface{ Unwrap() error }:
		f.parts = append(f.parts, partOf(err))
		f.add(wrapper.Unwrap())
	case interface{ Unwrap() []error }:
		f.parts = append(f.parts, partOf(err))
		for _, inner := range wrapper.Unwrap() {
			f.add(inner)
		}
	default:
		f.parts = append(f.parts, partOf(err))
	}
}

func (f *failure) Error() string { return f.parts[0].text }

// Is lets errors.Is match an error with the type and the text of any part.
func (f *failure) Is(target error) bool { return slices.Contains(f.parts, partOf(target)) }

// err returns what the game is to get.
func (f *failure) err() error {
	if f.original != nil {
		return f.original
	}
	for _, own := range ownErrors {
		if f.parts[0] == partOf(own) {
			return own
		}
	}
	return f
}

// errorOf returns an error of which only the text is known.
func errorOf(text string) error {
	return (&failure{parts: []errorPart{partOf(errors.New(text))}}).err()
}

// append works on nil too.
func (f *failure) append(b []byte) []byte {
	if f == nil {
		return append(b, 0)
	}
	b = wire.AppendUvarints(b, uint64(len(f.parts)))
	for _, p := range f.parts {
		b = wire.AppendBlob(b, p.goType)
		b = wire.AppendBlob(b, p.text)
	}
	return b
}

func readFailure(r *wire.Reader) *failure {
	var parts []errorPart
	for range r.Below(maxErrorParts + 1) {
		parts = append(parts, errorPart{r.Text(), r.Text()})
	}
	if parts == nil {
		return nil
	}
	return &failure{parts: parts}
}
