package host

import (
	"context"

	"github.com/throng/throng/internal/survey"
)

// beginSurvey logs what the check command would say, if another build has had the world. The live records are read before
// the workers change them, and the rest while the world runs.
func (k *keeper) beginSurvey() error {
	s := survey.New(k.opened.Layouts, k.game.Forms)
	if !s.HasHistory() {
		return nil
	}
	s.SkipMigrations = true
	if err := s.Live(k.store); err != nil {
		return err
	}
	k.services = append(k.services, func(ctx context.Context) error {
		if err := s.PutAway(ctx, k.store); err == nil {
			k.logSurvey(s.Report())
		} else if ctx.Err() == nil {
			k.log.Warn("the stored records could not be checked", "error", err)
		}
		<-ctx.Done()
		return nil
	})
	return nil
}

func (k *keeper) logSurvey(r survey.Report) {
	k.log.Info("checked the stored records", "records", r.Records, "migrated", r.Migrated, "carried", r.Carried, "unreadable", r.Unreadable)
	for _, p := range r.Problems {
		k.log.Warn("this build cannot use all that is stored", "kind", p.Kind, "field", p.Field, "count", p.Count, "cure", p.Cure)
	}
}
