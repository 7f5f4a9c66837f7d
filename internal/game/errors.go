package game

import (
	"errors"
	"reflect"
	"slices"

	"github.com/throng/throng/internal/record"
	"github.com/throng/throng/internal/wire"
)

// The errors that a game's code can test for. Package throng says when each is given.
var (
	ErrGone       = errors.New("the entity is gone")
	ErrUnknown    = errors.New("a worker was lost, and the call may or may not have run")
	ErrKeyTaken   = errors.New("the key is taken")
	ErrCycle      = errors.New("an entity cannot ride itself, or anything that it carries")
	ErrTimedOut   = errors.New("the job timed out")
	ErrNoSpace    = errors.New("no such space is open")
	ErrNoClient   = errors.New("the client is not connected")
	ErrOwned      = errors.New("an entity that a client owns cannot sleep")
	ErrPanicked   = errors.New("the game's code panicked")
	ErrUnreadable = errors.New("this build of the game cannot read it, and it is kept for one that can")
)

// ownErrors come back from a Failure as themselves, so that == works on them too.
var ownErrors = []error{ErrGone, ErrUnknown, ErrKeyTaken, ErrCycle, ErrTimedOut, ErrNoSpace, ErrNoClient, ErrOwned, ErrPanicked, ErrUnreadable}

// maxErrorText limits what is kept of each part of an error.
const maxErrorText = 16 << 10

// Failure is an error that can cross a seam and be saved. It keeps the type and the text of each error that the original
// wraps, which is enough for errors.Is to find a game's own errors.
type Failure struct {
	// Parts begins with the error itself.
	Parts []record.ErrorPart
	// original is set on the worker where the error happened.
	original error
}

// FailureOf calls an error's methods, so for an error of the game's it must be used within a run.
func FailureOf(err error) *Failure {
	f := &Failure{original: err}
	f.add(err)
	return f
}

func partOf(err error) record.ErrorPart {
	return record.ErrorPart{GoType: reflect.TypeOf(err).String(), Text: wire.CutText(err.Error(), maxErrorText)}
}

func (f *Failure) add(err error) {
	room := record.MaxErrorParts - len(f.Parts)
	if err == nil || room <= 0 {
		return
	}
	switch wrapper := err.(type) { //nolint:errorlint // this walks the chain
	case *Failure:
		f.Parts = append(f.Parts, wrapper.Parts[:min(len(wrapper.Parts), room)]...)
	case interface{ Unwrap() error }:
		f.Parts = append(f.Parts, partOf(err))
		f.add(wrapper.Unwrap())
	case interface{ Unwrap() []error }:
		f.Parts = append(f.Parts, partOf(err))
		for _, inner := range wrapper.Unwrap() {
			f.add(inner)
		}
	default:
		f.Parts = append(f.Parts, partOf(err))
	}
}

func (f *Failure) Error() string { return f.Parts[0].Text }

// Is lets errors.Is match an error that has the type and the text of any part.
func (f *Failure) Is(target error) bool { return slices.Contains(f.Parts, partOf(target)) }

// Err returns the error that the game's code is to get.
func (f *Failure) Err() error {
	if f.original != nil {
		return f.original
	}
	for _, own := range ownErrors {
		if f.Parts[0] == partOf(own) {
			return own
		}
	}
	return f
}

// errorOf returns an error of which only the text is known.
func errorOf(text string) error {
	f := &Failure{Parts: []record.ErrorPart{partOf(errors.New(text))}}
	return f.Err()
}
