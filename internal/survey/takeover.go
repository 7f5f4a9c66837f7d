package survey

import (
	"fmt"

	"github.com/throng/throng/internal/build"
	"github.com/throng/throng/internal/evolve"
	"github.com/throng/throng/internal/record"
	"github.com/throng/throng/internal/store"
)

// Refusal is why a worker of some build must not join a running world.
type Refusal struct{ error }

// CheckTakeover returns a [Refusal] if a build could not read the entities of a build that is running.
func CheckTakeover(st *store.Store, joining, running *build.Build) error {
	if err := joining.CheckReads(running); err != nil {
		return Refusal{err}
	}
	// Whether a value fits, or a migration works, shows only in the entities themselves.
	opened, err := st.Reopen()
	if err != nil {
		return err
	}
	live, err := st.Live()
	s := New(opened.Layouts, joining.Forms)
	theirs := evolve.NewReader(s.catalog, running.Forms)
	for _, kept := range live {
		if !record.IsEntity(kept.ID) {
			continue
		}
		v := s.add(kept)
		if v.unreadable && reads(theirs, kept.Data) {
			return Refusal{fmt.Errorf("this build could not read the live entity %d: %w", kept.ID, v.why)}
		}
	}
	return err
}

func reads(reader *evolve.Reader, data []byte) bool {
	e, err := record.ParseEntity(data)
	if err == nil {
		_, err = reader.Stored(&e)
	}
	return err == nil
}
