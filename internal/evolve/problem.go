package evolve

import (
	"errors"
	"fmt"
	"strings"

	"github.com/throng/throng/internal/schema"
)

// Problem is something stored that a build cannot use as it stands, in words for the game's programmer.
type Problem struct {
	// Kind names a kind or a message, and Field is a path within it, if the problem is about one field.
	Kind, Field string
	// Cure says what is wrong, and then what to do.
	Cure string
}

func (p Problem) Error() string { return p.Cure }

// IsUnknown reports whether a reader's error says only that this build lacks a kind, a message, or a field of a message.
func IsUnknown(err error) bool {
	field, isField := errors.AsType[*schema.FieldError](err)
	return isField && field.Unknown
}

// ProblemOf describes a reader's error, for a kind or a message with some name.
func ProblemOf(name string, err error) Problem {
	field, isField := errors.AsType[*schema.FieldError](err)
	if !isField {
		return Problem{Kind: name, Cure: fmt.Sprintf("the record is damaged (%v); restore it from a backup", err)}
	}
	var cure string
	switch {
	case field.Unknown:
		cure = fmt.Sprintf("it waits in the store for a build that has it, or until the game says throng.Drop(game, %q)", field.Path)
	case field.Problem == movedProblem:
		cure = "run that build again, or give this one a way back with throng.MigrateBack"
	case strings.HasPrefix(field.Problem, panicProblem):
		cure = "mend the migration"
	default:
		cure = "give the game a migration that takes the field as it is stored"
	}
	return problemAt(name, field.Path, field.Error()+"; "+cure)
}

// CarriedProblem describes a field that is carried.
func CarriedProblem(name, path string) Problem {
	const cure = "%s is not a field that this build has, so it is carried along; if it was renamed, tag the new field `throng:\"was=%s\"`, " +
		"and if it is not wanted, say throng.Drop(game, %q)"
	field := path[strings.LastIndex(path, ".")+1:]
	return problemAt(name, path, fmt.Sprintf(cure, path, field, path))
}

// UnhandledProblem describes a stored message that the build can read, and has no handler for.
func UnhandledProblem(name, handler string) Problem {
	return Problem{Kind: name, Cure: "this build has no handler of " + name + " for " + handler + "; the message waits in the store for a build that has one"}
}

// MissedProblem describes a field that a migration is for, and does not match.
func MissedProblem(name, path string) Problem {
	return problemAt(name, path, "the migration that takes "+path+" does not run on some records that have that field; "+
		"give its old struct the names, types and versions that they have, or add a migration for them")
}

// UnmatchedProblem describes a migration that matches nothing.
func UnmatchedProblem(name, path string) Problem {
	return problemAt(name, path, "the migration that takes "+path+" matches nothing that this world has stored; "+
		"correct the names and types of its old fields, or take it out if it is finished")
}

func problemAt(name, path, cure string) Problem {
	field, _ := strings.CutPrefix(path, name)
	return Problem{Kind: name, Field: strings.TrimPrefix(field, "."), Cure: cure}
}
