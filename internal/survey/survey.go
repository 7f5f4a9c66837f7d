// Package survey goes through all that a world has stored, with no worker. It says what one build would make of each record,
// and can rewrite each record in that build's form. The only game code that it runs is the migrations.
package survey

import (
	"cmp"
	"context"
	"slices"

	"github.com/throng/throng/internal/evolve"
	"github.com/throng/throng/internal/record"
	"github.com/throng/throng/internal/store"
	"github.com/throng/throng/internal/wire"
)

// Report counts a world's records, which are its entities and the calls that are on their way.
type Report struct {
	Records int `json:"records"`
	// Migrated counts the records that have something that is migrated, renamed, converted or dropped.
	Migrated int `json:"migrated"`
	// Carried counts the records that have something that the build does not know, or are themselves of such a kind.
	Carried    int       `json:"carried"`
	Unreadable int       `json:"unreadable"`
	Problems   []Problem `json:"problems"`
}

// Problem is a problem that some records have. A migration that matches nothing has a count of 0.
type Problem struct {
	Kind  string `json:"kind"`
	Field string `json:"field"`
	Count int    `json:"count"`
	Cure  string `json:"cure"`
}

// Survey is one pass over a store.
type Survey struct {
	// SkipMigrations has the survey count the records that need a migration, without running the migration.
	SkipMigrations bool

	// guessChoices is set only for a migration.
	guessChoices func(kind string, e *record.Entity) record.Choices

	forms    *evolve.Forms
	catalog  *evolve.Catalog
	reader   *evolve.Reader
	report   Report
	problems map[problemKey]*Problem
	// live are the records that were in the log. A worker may put such a record away before the survey ends.
	live map[wire.EntityID]struct{}
}

// problemKey leaves out a cure's words, which may quote a panic and so differ from record to record.
type problemKey struct {
	kind, field string
	unreadable  bool
}

// New returns a survey for a build's forms, given the store's layouts.
func New(layouts map[uint64][]byte, forms *evolve.Forms) *Survey {
	catalog := evolve.NewCatalog(layouts)
	return &Survey{
		forms:    forms,
		catalog:  catalog,
		reader:   evolve.NewReader(catalog, forms),
		problems: map[problemKey]*Problem{},
		live:     map[wire.EntityID]struct{}{},
	}
}

// HasHistory reports whether the store has the layouts of any other build.
func (s *Survey) HasHistory() bool { return s.catalog.Len() > len(s.forms.Layouts()) }

// Live takes in the records of the store's log.
func (s *Survey) Live(st *store.Store) error {
	live, err := st.Live()
	for _, kept := range live {
		s.add(kept)
		s.live[kept.ID] = struct{}{}
	}
	return err
}

// PutAway takes in the records that are not in the log.
func (s *Survey) PutAway(ctx context.Context, st *store.Store) error {
	return st.PutAway(func(page []store.Kept) error {
		for _, kept := range page {
			if _, counted := s.live[kept.ID]; !counted {
				s.add(kept)
			}
		}
		return ctx.Err()
	})
}

// add counts a record, and returns what the build makes of it.
func (s *Survey) add(kept store.Kept) *verdict {
	v := &verdict{Survey: s, Rewrite: store.Rewrite{Kept: kept}}
	switch {
	case record.IsEntity(kept.ID):
		v.judgeEntity()
	case kept.Data[0] == record.CallEntry:
		v.judgeCall()
	default:
		return v
	}
	s.report.Records++
	if v.unreadable {
		s.report.Unreadable++
		return v
	}
	if v.migrated {
		s.report.Migrated++
	}
	if v.carried {
		s.report.Carried++
	}
	return v
}

// Report returns what has been found so far.
func (s *Survey) Report() Report {
	r := s.report
	r.Problems = []Problem{}
	for _, p := range s.problems {
		r.Problems = append(r.Problems, *p)
	}
	for _, form := range s.forms.All() {
		for _, path := range s.reader.Unmatched(form) {
			p := evolve.UnmatchedProblem(form.Name, path)
			r.Problems = append(r.Problems, Problem{Kind: p.Kind, Field: p.Field, Cure: p.Cure})
		}
	}
	slices.SortFunc(r.Problems, func(a, b Problem) int {
		return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Field, b.Field), cmp.Compare(a.Cure, b.Cure))
	})
	r.Problems = slices.Compact(r.Problems)
	return r
}

// Check says what a build would do with a stored world, and changes nothing.
func Check(ctx context.Context, st *store.Store, forms *evolve.Forms) (Report, error) {
	opened, err := st.Reopen()
	if err != nil {
		return Report{}, err
	}
	s := New(opened.Layouts, forms)
	if err := s.Live(st); err != nil {
		return Report{}, err
	}
	err = s.PutAway(ctx, st)
	return s.Report(), err
}
