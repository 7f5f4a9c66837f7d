package ability

import (
	"slices"
	"time"

	"github.com/throng/throng/internal/worker"
)

// maxCooling is the most forgotten abilities whose cooldowns a book keeps.
const maxCooling = 512

// Cooling is the cooldown of an ability that has been forgotten.
type Cooling struct {
	Ability uint64
	ReadyAt time.Time
}

// keepCooldown remembers the cooldown of an ability that the book no longer has. A full list loses the one that ends soonest.
func (b *Book) keepCooldown(w *worker.Worker, ability uint64, readyAt time.Time) {
	b.takeCooldown(ability)
	b.Cooling = append(b.Cooling, Cooling{ability, readyAt})
	b.expireCooldowns(w.UTC())
	if len(b.Cooling) > maxCooling {
		soonest := slices.MinFunc(b.Cooling, func(x, y Cooling) int { return x.ReadyAt.Compare(y.ReadyAt) })
		b.takeCooldown(soonest.Ability)
		w.Count("cooldown dropped")
	}
}

// takeCooldown removes a forgotten ability's cooldown, and returns its end, or the zero time if there is none.
func (b *Book) takeCooldown(ability uint64) (readyAt time.Time) {
	if i := slices.IndexFunc(b.Cooling, func(c Cooling) bool { return c.Ability == ability }); i >= 0 {
		readyAt = b.Cooling[i].ReadyAt
		b.Cooling = slices.Delete(b.Cooling, i, i+1)
	}
	return readyAt
}

func (b *Book) expireCooldowns(now time.Time) {
	b.Cooling = slices.DeleteFunc(b.Cooling, func(c Cooling) bool { return !c.ReadyAt.After(now) })
}

// spend stores the cooldown that a cast has started. The game's own check of the cast may have had the caster
// forget the ability, as a scroll does, or learn it with another template.
func (b *Book) spend(w *worker.Worker, spent *Known) {
	b.expireCooldowns(w.UTC())
	switch known := b.find(spent.Ability); {
	case known == nil:
		b.keepCooldown(w, spent.Ability, spent.ReadyAt)
	case known.Template != spent.Template:
		known.ReadyAt = spent.ReadyAt
	default:
		known.ReadyAt = spent.ReadyAt
		known.LastCast = spent.LastCast
		known.HeldSince = spent.HeldSince
	}
}
