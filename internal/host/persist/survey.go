package persist

import (
	"context"

	"github.com/throng/throng/internal/host/service"
	"github.com/throng/throng/internal/survey"
)

// beginSurvey logs what the check command would say, if another build has had the world. The live records are read before
// the workers change them, and the rest while the world runs.
func (b *Backend) beginSurvey(services *service.Group) error {
	s := survey.New(b.Opened.Layouts, b.game.Forms)
	if !s.HasHistory() {
		return nil
	}
	s.SkipMigrations = true
	if err := s.Live(b.Store); err != nil {
		return err
	}
	services.Add(func(ctx context.Context) error {
		if err := s.PutAway(ctx, b.Store); err == nil {
			b.logSurvey(s.Report())
		} else if ctx.Err() == nil {
			b.log.Warn("the stored records could not be checked", "error", err)
		}
		<-ctx.Done()
		return nil
	})
	return nil
}

func (b *Backend) logSurvey(r survey.Report) {
	b.log.Info("checked the stored records", "records", r.Records, "migrated", r.Migrated, "carried", r.Carried, "unreadable", r.Unreadable)
	for _, p := range r.Problems {
		b.log.Warn("this build cannot use all that is stored", "kind", p.Kind, "field", p.Field, "count", p.Count, "cure", p.Cure)
	}
}
