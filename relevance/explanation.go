package relevance

// Explanation is a decision as an operator reads it.
type Explanation struct {
	ID     uint64  `json:"id"`
	Held   bool    `json:"held"`
	Pinned bool    `json:"pinned"`
	Score  float64 `json:"score"`
	// Rank is [Unranked] for an entity that is hidden, out of range or the client's own.
	Rank  int     `json:"rank"`
	Range float64 `json:"range"`
	// Interval is after the speed cap. It is 0 for an entity that is quiet or not held.
	Interval         Interval `json:"interval"`
	UpdatesPerSecond float64  `json:"updates_per_second"`
	Reason           string   `json:"reason"`
}

// Unranked is the Rank of an entity that has none, or that is far down the order.
const Unranked = -1
