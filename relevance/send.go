package relevance

// Update is one change of an entity's pose, as the send rule sees it.
type Update struct {
	// Tick is when the worker made it, and Previous when it made the one before; negative if never.
	Tick, Previous int64
	// Phase shifts the entity's windows, so that a crowd's updates do not all fall on one tick.
	Phase uint16
	// Reliable marks entering, coming to rest, falling asleep, a teleport and a change of space.
	Reliable bool
}

// Holder is what the send rule needs to know of one client that holds the entity.
type Holder struct {
	// Interval has had every throttle, the speed cap included, folded into it.
	Interval Interval
	// Owner says that the entity belongs to this client.
	Owner bool
	// JustEntered says that the client has had no update since the entity entered its view.
	JustEntered bool
}

// Send is the one rule that decides whether an update goes to a holder.
func Send(u Update, h Holder) bool {
	switch {
	case u.Reliable || h.Owner:
		return true
	case h.Interval == Quiet:
		return false
	}
	return h.JustEntered || u.firstOfWindow(h.Interval)
}

// firstOfWindow compares windows because testing Tick%n would never pass an entity that the worker
// runs on other ticks.
func (u Update) firstOfWindow(interval Interval) bool {
	gap := u.Tick - u.Previous
	return u.Previous < 0 || gap >= int64(interval) || (u.Tick+int64(u.Phase))%int64(interval) < gap
}

// Gap returns the most ticks between two updates that reach a holder, for a moving entity that the
// worker runs every updateInterval ticks. It is 0 when the interval is quiet.
func Gap(interval Interval, updateInterval int) int {
	return (int(interval) + updateInterval - 1) / updateInterval * updateInterval
}
