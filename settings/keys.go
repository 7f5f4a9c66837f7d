package settings

import (
	"slices"
	"strings"
	"time"

	"github.com/throng/throng/relevance"
)

// Key is one setting, as it stands in some [Settings].
type Key struct {
	Name string `json:"name"`
	// Unit and Limits are in words, as in "m" and "0 to 1000".
	Unit   string `json:"unit"`
	Limits string `json:"limits"`
	// Text is the value as a file would have it, and Value the same for JSON: a number, with a time in seconds,
	// or for a list its Text.
	Text  string `json:"text"`
	Value any    `json:"value"`
	// Live says that it can be changed on a running server.
	Live bool `json:"live"`
}

// Keys returns every setting. A priority with no tiers of its own shows those that it gets from the world's.
func (s *Settings) Keys() []Key {
	var keys []Key
	for _, k := range s.keys() {
		keys = append(keys, Key{k.name, k.unit, k.limits(), k.text(), k.plain(), live(k.name)})
	}
	return keys
}

// Map returns each key's Value by its name.
func (s *Settings) Map() map[string]any {
	all := map[string]any{}
	for _, k := range s.keys() {
		all[k.name] = k.plain()
	}
	return all
}

func live(name string) bool {
	return strings.HasPrefix(name, "interest.") || strings.HasPrefix(name, "observer.")
}

// key ties a name to a field of one Settings.
type key struct {
	name, unit string
	value
}

const (
	// maxReach keeps the cells that one client makes its gateway watch to about a thousand.
	maxReach = 1200
	// far is more than any distance that matters, and many more than any count.
	far, many   = 1e6, 1_000_000
	maxInterval = int(relevance.MaxInterval)
	budgetsKey  = "observer.visibility_budgets"
)

// keys is the one table of names, units and limits.
func (s *Settings) keys() []key {
	i := &s.Interest
	o := &s.Observer
	return slices.Concat([]key{
		{"tick_rate", "a second", whole(&s.TickRate, 10, 128)},
		{"send_rate", "a second", whole(&s.SendRate, 0, 128)},
		{"client_bandwidth", "kbit/s", whole(&s.ClientBandwidth, 16, 100_000)},
		{"client_timeout", "time", duration{&s.ClientTimeout, time.Second, 2 * time.Minute}},
		{"resume_window", "time", duration{&s.ResumeWindow, 0, time.Hour}},
		{"max_clients", "clients", whole(&s.MaxClients, 1, many)},
		{"max_entities", "entities", whole(&s.MaxEntities, 1, 1000*many)},
		{"joins_per_second", "a second", whole(&s.JoinsPerSecond, 1, many)},
		{"max_pending", "handshakes", whole(&s.MaxPending, 1, many)},
		{"max_thinning", "levels", whole(&s.MaxThinning, 0, relevance.MaxThinning)},
		{"commands_per_second", "a second", whole(&s.CommandsPerSecond, 1, 100_000)},
		{"input_queue_ticks", "ticks", whole(&s.InputQueueTicks, 0, 16)},
		{"max_rewind", "time", duration{&s.MaxRewind, 0, 2 * time.Second}},
		{"rewind_tolerance", "time", duration{&s.RewindTolerance, 0, time.Second}},
		{"interpolation_delay", "time", duration{&s.InterpolationDelay, 0, 500 * time.Millisecond}},
		{"slow_update_max_delay_ticks", "ticks", whole(&s.SlowUpdateMaxDelayTicks, 0, 120)},
		{"keyframe_ticks", "ticks", whole(&s.KeyframeTicks, 1, 600)},
		{"settle_ticks", "ticks", whole(&s.SettleTicks, 1, 600)},
		{"ghost_band", "m", whole(&s.GhostBand, 4, 256)},
		{"handover_margin", "m", number{&s.HandoverMargin, 0, 8}},
		{"checkpoint_interval", "time", duration{&s.CheckpointInterval, 100 * time.Millisecond, time.Minute}},
		{"retire_after", "time", duration{&s.RetireAfter, time.Second, 24 * time.Hour}},

		{"interest.range", "m", number{&i.Range, 0, maxReach}},
		{"interest.exit_margin", "m", number{&i.ExitMargin, 0, maxReach}},
		{"interest.linger", "time", duration{&i.Linger, 0, time.Hour}},
		{"interest.subscribe_margin", "m", number{&i.SubscribeMargin, 0, maxReach}},
		{"interest.near_radius", "m", number{&i.NearRadius, 0, far}},
		{"interest.far_radius", "m", number{&i.FarRadius, 0, far}},
		{"interest.mid_divisor", "ticks", whole(&i.MidDivisor, 0, maxInterval)},
		{"interest.far_divisor", "ticks", whole(&i.FarDivisor, 0, maxInterval)},
		{"interest.max_travel_per_update", "m", number{&i.MaxTravelPerUpdate, 0, far}},
	}, s.tierKeys(), []key{
		{"observer.reschedule_ticks", "ticks", whole(&o.RescheduleTicks, 1, 600)},
		{"observer.combat_weight", "score", number{&o.CombatWeight, 0, many}},
		{"observer.party_weight", "score", number{&o.PartyWeight, 0, many}},
		{"observer.guild_weight", "score", number{&o.GuildWeight, 0, many}},
		{"observer.distance_weight", "score", number{&o.DistanceWeight, 0, many}},
		{"observer.visibility_budget", "entities", whole(&o.VisibilityBudget, 0, many)},
		{budgetsKey, "class:entities, …", budgets{&o.VisibilityBudgets}},
		{"observer.visibility_budget_hysteresis", "share", number{&o.VisibilityBudgetHysteresis, 0, 10}},
		{"observer.density_radius", "m", number{&o.DensityRadius, 0, 256}},
		{"observer.low_density", "characters", whole(&o.LowDensity, 0, many)},
		{"observer.high_density", "characters", whole(&o.HighDensity, 0, many)},
		{"observer.range_scale_at_high_density", "share", number{&o.RangeScaleAtHighDensity, 0, 1}},
		{"observer.minimum_range", "m", number{&o.MinimumRange, 0, far}},
		{"observer.range_change_threshold", "m", number{&o.RangeChangeThreshold, 0, far}},
		{"observer.engagement_range", "m", number{&o.EngagementRange, 0, far}},
		{"observer.engagement_range_margin", "m", number{&o.EngagementRangeMargin, 0, far}},
		{"observer.engagement_range_ceiling", "m", number{&o.EngagementRangeCeiling, 0, maxReach}},
		{"observer.engaged_full_rate_budget", "characters", whole(&o.EngagedFullRateBudget, 0, many)},
		{"observer.engaged_overflow_interval", "ticks", whole(&o.EngagedOverflowInterval, 0, maxInterval)},
		{"observer.full_rate_cap", "characters", whole(&o.FullRateCap, 0, many)},
		{"observer.lod_bands", "m:ticks, …", bands{&o.LODBands}},
		{"observer.max_send_interval", "ticks", whole(&o.MaxSendInterval, 1, maxInterval)},
	})
}

// tierTable is the keys of one priority's own tiers.
type tierTable struct {
	name     string
	priority relevance.Priority
	of       func(*Settings) **relevance.Tiers
}

var tierTables = [...]tierTable{
	{"interest.high_tiers", relevance.High, func(s *Settings) **relevance.Tiers { return &s.Interest.HighTiers }},
	{"interest.low_tiers", relevance.Low, func(s *Settings) **relevance.Tiers { return &s.Interest.LowTiers }},
	{"interest.background_tiers", relevance.Background, func(s *Settings) **relevance.Tiers { return &s.Interest.BackgroundTiers }},
}

// tierKeys ties the keys of a priority that has no tiers of its own to a copy, for reading.
func (s *Settings) tierKeys() (keys []key) {
	for _, table := range tierTables {
		t := *table.of(s)
		if t == nil {
			t = new(s.Interest.Tiers(table.priority))
		}
		keys = append(keys,
			key{table.name + ".near_radius", "m", number{&t.NearRadius, 0, far}},
			key{table.name + ".far_radius", "m", number{&t.FarRadius, 0, far}},
			key{table.name + ".near_divisor", "ticks", whole(&t.NearDivisor, 0, maxInterval)},
			key{table.name + ".mid_divisor", "ticks", whole(&t.MidDivisor, 0, maxInterval)},
			key{table.name + ".far_divisor", "ticks", whole(&t.FarDivisor, 0, maxInterval)})
	}
	return keys
}
