// Package keys is the one table of the settings' names, units and limits. It reads and writes one value as text.
// Package settings lists its keys through this package, so this package may not import that one. It does no I/O.
package keys

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/throng/throng/relevance"
)

// Key ties a name to a field of one settings.Settings.
type Key struct {
	Name, Unit string
	Value
}

// Live reports whether the key can change on a running server.
func (k Key) Live() bool {
	return strings.HasPrefix(k.Name, "interest.") || strings.HasPrefix(k.Name, "observer.")
}

// Check returns an error if the key's value is outside its limits.
func (k Key) Check() error {
	if !k.possible() {
		return fmt.Errorf("it must be from %s", k.Limits())
	}
	return nil
}

const (
	// MaxReach keeps the cells that one client makes its gateway watch to about a thousand.
	MaxReach = 1200
	// Budgets is the name of the key that holds the classes' visibility budgets.
	Budgets = "observer.visibility_budgets"

	// far is more than any distance that matters.
	far = 1e6
	// many is more than any count that matters.
	many        = 1_000_000
	maxInterval = int(relevance.MaxInterval)
)

// field returns a pointer to the named field of a *settings.Settings.
func field[T any](settings any, name string) *T {
	return reflect.ValueOf(settings).Elem().FieldByName(name).Addr().Interface().(*T)
}

// Of returns every key, tied to the fields of s, which is a *settings.Settings.
func Of(s any) []Key {
	i := field[relevance.Interest](s, "Interest")
	o := field[relevance.Observer](s, "Observer")
	return slices.Concat([]Key{
		{"tick_rate", "a second", whole(field[int](s, "TickRate"), 10, 128)},
		{"send_rate", "a second", whole(field[int](s, "SendRate"), 0, 128)},
		{"client_bandwidth", "kbit/s", whole(field[int](s, "ClientBandwidth"), 16, 100_000)},
		{"client_timeout", "time", duration{field[time.Duration](s, "ClientTimeout"), time.Second, 2 * time.Minute}},
		{"resume_window", "time", duration{field[time.Duration](s, "ResumeWindow"), 0, time.Hour}},
		{"max_clients", "clients", whole(field[int](s, "MaxClients"), 1, many)},
		{"max_entities", "entities", whole(field[int](s, "MaxEntities"), 1, 1000*many)},
		{"joins_per_second", "a second", whole(field[int](s, "JoinsPerSecond"), 1, many)},
		{"max_pending", "handshakes", whole(field[int](s, "MaxPending"), 1, many)},
		{"max_thinning", "levels", whole(field[int](s, "MaxThinning"), 0, relevance.MaxThinning)},
		{"commands_per_second", "a second", whole(field[int](s, "CommandsPerSecond"), 1, 100_000)},
		{"input_queue_ticks", "ticks", whole(field[int](s, "InputQueueTicks"), 0, 16)},
		{"max_rewind", "time", duration{field[time.Duration](s, "MaxRewind"), 0, 2 * time.Second}},
		{"rewind_tolerance", "time", duration{field[time.Duration](s, "RewindTolerance"), 0, time.Second}},
		{"interpolation_delay", "time", duration{field[time.Duration](s, "InterpolationDelay"), 0, 500 * time.Millisecond}},
		{"slow_update_max_delay_ticks", "ticks", whole(field[int](s, "SlowUpdateMaxDelayTicks"), 0, 120)},
		{"keyframe_ticks", "ticks", whole(field[int](s, "KeyframeTicks"), 1, 600)},
		{"settle_ticks", "ticks", whole(field[int](s, "SettleTicks"), 1, 600)},
		{"ghost_band", "m", whole(field[int](s, "GhostBand"), 4, 256)},
		{"handover_margin", "m", number{field[float64](s, "HandoverMargin"), 0, 8}},
		{"checkpoint_interval", "time", duration{field[time.Duration](s, "CheckpointInterval"), 100 * time.Millisecond, time.Minute}},
		{"retire_after", "time", duration{field[time.Duration](s, "RetireAfter"), time.Second, 24 * time.Hour}},

		{"interest.range", "m", number{&i.Range, 0, MaxReach}},
		{"interest.exit_margin", "m", number{&i.ExitMargin, 0, MaxReach}},
		{"interest.linger", "time", duration{&i.Linger, 0, time.Hour}},
		{"interest.subscribe_margin", "m", number{&i.SubscribeMargin, 0, MaxReach}},
		{"interest.near_radius", "m", number{&i.NearRadius, 0, far}},
		{"interest.far_radius", "m", number{&i.FarRadius, 0, far}},
		{"interest.mid_divisor", "ticks", whole(&i.MidDivisor, 0, maxInterval)},
		{"interest.far_divisor", "ticks", whole(&i.FarDivisor, 0, maxInterval)},
		{"interest.max_travel_per_update", "m", number{&i.MaxTravelPerUpdate, 0, far}},
	}, tierKeys(i), []Key{
		{"observer.reschedule_ticks", "ticks", whole(&o.RescheduleTicks, 1, 600)},
		{"observer.combat_weight", "score", number{&o.CombatWeight, 0, many}},
		{"observer.party_weight", "score", number{&o.PartyWeight, 0, many}},
		{"observer.guild_weight", "score", number{&o.GuildWeight, 0, many}},
		{"observer.distance_weight", "score", number{&o.DistanceWeight, 0, many}},
		{"observer.visibility_budget", "entities", whole(&o.VisibilityBudget, 0, many)},
		{Budgets, "class:entities, …", budgets{&o.VisibilityBudgets}},
		{"observer.visibility_budget_hysteresis", "share", number{&o.VisibilityBudgetHysteresis, 0, 10}},
		{"observer.density_radius", "m", number{&o.DensityRadius, 0, 256}},
		{"observer.low_density", "characters", whole(&o.LowDensity, 0, many)},
		{"observer.high_density", "characters", whole(&o.HighDensity, 0, many)},
		{"observer.range_scale_at_high_density", "share", number{&o.RangeScaleAtHighDensity, 0, 1}},
		{"observer.minimum_range", "m", number{&o.MinimumRange, 0, far}},
		{"observer.range_change_threshold", "m", number{&o.RangeChangeThreshold, 0, far}},
		{"observer.engagement_range", "m", number{&o.EngagementRange, 0, far}},
		{"observer.engagement_range_margin", "m", number{&o.EngagementRangeMargin, 0, far}},
		{"observer.engagement_range_ceiling", "m", number{&o.EngagementRangeCeiling, 0, MaxReach}},
		{"observer.engaged_full_rate_budget", "characters", whole(&o.EngagedFullRateBudget, 0, many)},
		{"observer.engaged_overflow_interval", "ticks", whole(&o.EngagedOverflowInterval, 0, maxInterval)},
		{"observer.full_rate_cap", "characters", whole(&o.FullRateCap, 0, many)},
		{"observer.lod_bands", "m:ticks, …", bands{&o.LODBands}},
		{"observer.max_send_interval", "ticks", whole(&o.MaxSendInterval, 1, maxInterval)},
	})
}

// TierTable is the group of keys that holds one priority's own tiers.
type TierTable struct {
	Name     string
	Priority relevance.Priority
	// Field returns the field that points to those tiers. The field is nil while the priority follows the world's tiers.
	Field func(*relevance.Interest) **relevance.Tiers
}

// TierTables has a table for each priority that can have tiers of its own.
var TierTables = [...]TierTable{
	{"interest.high_tiers", relevance.High, func(i *relevance.Interest) **relevance.Tiers { return &i.HighTiers }},
	{"interest.low_tiers", relevance.Low, func(i *relevance.Interest) **relevance.Tiers { return &i.LowTiers }},
	{"interest.background_tiers", relevance.Background, func(i *relevance.Interest) **relevance.Tiers { return &i.BackgroundTiers }},
}

// tierKeys returns the keys of every tier table. A priority that has no tiers of its own gets keys to a copy, for reading.
func tierKeys(interest *relevance.Interest) (keys []Key) {
	for _, table := range TierTables {
		t := *table.Field(interest)
		if t == nil {
			t = new(interest.Tiers(table.Priority))
		}
		keys = append(keys, []Key{
			{table.Name + ".near_radius", "m", number{&t.NearRadius, 0, far}},
			{table.Name + ".far_radius", "m", number{&t.FarRadius, 0, far}},
			{table.Name + ".near_divisor", "ticks", whole(&t.NearDivisor, 0, maxInterval)},
			{table.Name + ".mid_divisor", "ticks", whole(&t.MidDivisor, 0, maxInterval)},
			{table.Name + ".far_divisor", "ticks", whole(&t.FarDivisor, 0, maxInterval)},
		}...)
	}
	return keys
}
