package worker

// CellCensus is one cell's share of a worker.
type CellCensus struct {
	Space    string `json:"space"`
	X        int32  `json:"x"`
	Z        int32  `json:"z"`
	Entities int    `json:"entities"`
	Asleep   int    `json:"asleep"`
	// Runs counts those of its entities' logic, since the cell was last empty.
	Runs    int  `json:"runs"`
	Watched bool `json:"watched"`
}

// Census returns the cells that hold any of the worker's entities, in no order.
func (w *Worker) Census() (all []CellCensus) {
	for _, s := range w.spaces {
		for _, c := range s.cells {
			if entities := c.population(); entities > 0 {
				all = append(all, CellCensus{s.Name, c.at.X, c.at.Z, entities, c.asleep, c.runs, len(c.watchers) > 0})
			}
		}
	}
	return all
}

func (c *cell) population() (n int) {
	for _, list := range c.byKind {
		n += len(list)
	}
	return n
}

// countSleeper keeps the count of the sleepers in an entity's cell.
func (e *Entity) countSleeper(change int) {
	if e.cell != nil && e.settledSleep != awake {
		e.cell.asleep += change
	}
}
