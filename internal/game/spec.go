package game

import (
	"context"
	"errors"
	"io/fs"
	"reflect"
	"slices"

	"github.com/throng/throng/geom"
	"github.com/throng/throng/internal/evolve"
	"github.com/throng/throng/internal/filter"
	"github.com/throng/throng/internal/schema"
	"github.com/throng/throng/internal/tuning"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/relevance"
	"github.com/throng/throng/settings"
)

// Spec is what a game has registered. It is filled in before the game runs, and only read afterwards.
type Spec struct {
	Settings settings.Settings
	Schema   schema.Schema
	Forms    *evolve.Forms

	// Admit is the game's hook for a client that asks to join. It may be nil.
	Admit func(context.Context, *Login) error
	// TargetOf reads the public package's targets.
	TargetOf func(target any) Target

	// Routes are the host's, and mean nothing here.
	Routes      []any
	Page        fs.FS
	LineOfSight func(space string, from, to geom.Vec3) bool
	Filter      *filter.Filter
	Standing    Beacon

	// Warners describe what is odd about the game under some settings.
	Warners []func(*settings.Settings) []string
	// Checks find further mistakes for Check to report, once the whole game is set up.
	Checks []func() error

	kinds        []*KindSpec
	tables       [sorts]table
	messageCount int
	migrations   []evolve.Migration
	traits       Beacon
	traitsType   *schema.Type
	splitters    map[reflect.Type]func(wire.EntityID) filter.Splitter
	mistakes     []error
}

// Fail records a mistake for Check to report. It ignores nil.
func (s *Spec) Fail(err error) { s.mistakes = append(s.mistakes, err) }

// Check returns every mistake in the game.
func (s *Spec) Check() error {
	errs := slices.Concat(s.mistakes, s.checkClasses(), s.checkForms())
	errs = append(errs, tuning.Validate(&s.Settings))
	errs = append(errs, s.checkHandlers()...)
	for _, k := range s.kinds {
		errs = append(errs, k.checkInterval(&s.Settings))
	}
	for _, check := range s.Checks {
		errs = append(errs, check())
	}
	return errors.Join(errs...)
}

// Warnings describes what is possible in the game and its settings, but is probably not meant.
// The caller may add classes that the game does not have.
func (s *Spec) Warnings(chosen *settings.Settings, moreClasses ...relevance.Class) []string {
	warnings := chosen.Warnings(slices.Concat(s.Schema.Classes, moreClasses))
	for _, warn := range s.Warners {
		warnings = append(warnings, warn(chosen)...)
	}
	return warnings
}
