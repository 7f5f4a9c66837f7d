package worker

import (
	"errors"
	"reflect"
	"slices"

	"github.com/throng/throng/internal/record"
	"github.com/throng/throng/internal/wire"
)

// maxErrorText limits what is kept of each part of an error.
const maxErrorText = 16 << 10

// ownErrors come back as themselves, so that == works on them too.
var ownErrors = []error{ErrGone, ErrUnknown, ErrKeyTaken, ErrCycle, ErrTimedOut, ErrNoSpace, ErrNoClient, ErrOwned, ErrPanicked, ErrUnreadable}

// failure is an error that can cross a seam and be saved. It keeps the type and the text of each error that the original
// wraps, which is enough for errors.Is to find a game's own.
type failure struct {
	// parts begins with the error itself.
	parts []record.ErrorPart
	// original is set on the worker where it happened.
	original error
}

func partOf(err error) record.ErrorPart {
	return record.ErrorPart{GoType: reflect.TypeOf(err).String(), Text: wire.CutText(err.Error(), maxErrorText)}
}

// failureOf calls an error's methods, so for one of the game's it must be used within a run.
func failureOf(err error) *failure {
	f := &failure{original: err}
	f.add(err)
	return f
}

func (f *failure) add(err error) {
	if err == nil || len(f.parts) >= record.MaxErrorParts {
		return
	}
	switch wrapper := err.(type) { //nolint:errorlint // this walks the chain
	case *failure:
		f.parts = append(f.parts, wrapper.parts[:min(len(wrapper.parts), record.MaxErrorParts-len(f.parts))]...)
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

func (f *failure) Error() string { return f.parts[0].Text }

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
	return (&failure{parts: []record.ErrorPart{partOf(errors.New(text))}}).err()
}
