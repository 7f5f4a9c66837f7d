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

// keepCooldown remembers the cooldown of an ability that the book no longer has. A full list loses the cooldown that ends soonest.
func (b *Book) keepCooldown(w *worker.World, ability uint64, readyAt time.Time) {
	b.takeCooldown(ability)
	b.Cooling = append(b.Cooling, Cooling{Ability: ability, ReadyAt: readyAt})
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
func (b *Book) spend(w *worker.World, spent *Known) {
	b.expireCooldowns(w.UTC())
	known := b.find(spent.Ability)
	switch {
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

const (
	// cooldownTolerance is how long before its cooldown ends a cast may come, since packets are not evenly late. The next
	// cooldown starts from the end of this cooldown, so casting early gains nothing.
	cooldownTolerance = 100 * time.Millisecond
	// channelGrace is the longest pause that does not end a channel.
	channelGrace = 200 * time.Millisecond
)

// use starts the cooldown, and reports whether the ability was ready or its channel was still held.
func (k *Known) use(t *Template, now time.Time) bool {
	held := k.channelHeld(t, now)
	if !held {
		tolerance := min(cooldownTolerance, t.Cooldown/2)
		if now.Before(k.ReadyAt.Add(-tolerance)) {
			return false
		}
		k.HeldSince = now
	}
	k.LastCast = now
	if held || k.ReadyAt.Before(now) {
		k.ReadyAt = now
	}
	k.ReadyAt = k.ReadyAt.Add(t.Cooldown)
	return true
}

// channelHeld reports whether a cast now would go on with a channel that has begun.
func (k *Known) channelHeld(t *Template, now time.Time) bool {
	if !t.Channelled || now.Sub(k.LastCast) > channelGrace {
		return false
	}
	// A projectile's Lifetime is that of its flight, and does not limit the channel.
	endless := t.Speed > 0 || t.Lifetime == 0
	return endless || now.Sub(k.HeldSince) < t.Lifetime
}
