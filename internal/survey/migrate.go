package survey

import (
	"bytes"
	"context"
	"slices"
	"time"

	"github.com/throng/throng/internal/evolve"
	"github.com/throng/throng/internal/record"
	"github.com/throng/throng/internal/store"
)

// batchSize is the most records of the log that are rewritten in one transaction.
const batchSize = 512

// Migration is the rewriting of a world in one build's form.
type Migration struct {
	Forms *evolve.Forms
	// GuessChoices says which options an entity of format 1 has set itself, given the name of its kind.
	GuessChoices func(kind string, e *record.Entity) record.Choices
	// Listen is how long to watch first for workers that are running. It must cover a checkpoint, unless no worker can be running.
	Listen time.Duration
	// Progress hears the counts so far, after each transaction.
	Progress func(records, rewritten int)
}

// Result is a report of what was found, and how many records have been rewritten or deleted.
type Result struct {
	Report
	Rewritten int `json:"rewritten"`
}

// Run rewrites a batch of records at a time, each batch in one transaction. So a migration can be stopped at any moment, and run again.
func (m *Migration) Run(ctx context.Context, st *store.Store) (result Result, _ error) {
	rewriter, err := st.NewRewriter(m.Forms.Hash(), m.Forms.Layouts())
	if err != nil {
		return result, err
	}
	select {
	case <-time.After(m.Listen):
	case <-ctx.Done():
		return result, ctx.Err()
	}
	opened, err := st.Reopen()
	if err != nil {
		return result, err
	}
	s := New(opened.Layouts, m.Forms)
	s.guessChoices = m.GuessChoices
	rewrite := func(page []store.Kept) error {
		made, err := rewriter.Apply(s.rewritesOf(page))
		if err != nil {
			return err
		}
		result.Rewritten += made
		m.Progress(s.report.Records, result.Rewritten)
		return ctx.Err()
	}
	live, err := st.Live()
	for page := range slices.Chunk(live, batchSize) {
		if err == nil {
			err = rewrite(page)
		}
	}
	if err == nil {
		err = st.PutAway(rewrite)
	}
	result.Report = s.Report()
	return result, err
}

func (s *Survey) rewritesOf(page []store.Kept) (rewrites []store.Rewrite) {
	for _, kept := range page {
		v := s.add(kept)
		if v.outdated && !bytes.Equal(v.NewData, kept.Data) {
			rewrites = append(rewrites, v.Rewrite)
		}
	}
	return rewrites
}
