package loop

import "time"

// ShuttingDown is the reason that clients are given when the whole world stops.
const ShuttingDown = "the server is shutting down"

// drainPatience is how long a gateway waits for its clients to move to others.
const drainPatience = 8 * time.Second

// Gateway decides for one gateway, under one node number. The zero value is a gateway that is running.
type Gateway struct {
	state State
	// deadline is when the gateway stops waiting in its present state.
	deadline time.Duration
}

// State returns how far the gateway has come in leaving.
func (g *Gateway) State() State { return g.state }

// GatewayFacts is what a driver knows of a gateway that must leave.
type GatewayFacts struct {
	// Together says that the whole world is stopping.
	Together bool
	// Failed says that the gateway cannot go on, so there is no time to drain it.
	Failed bool
	// Lease is why the gateway may not act on its seat, or nil.
	Lease   error
	Clients int
	// Untaken is the most bytes of this gateway's that any one worker has yet to take.
	Untaken int
}

// GatewayAction is what a driver must do.
type GatewayAction uint8

const (
	// Continue needs nothing done.
	Continue GatewayAction = iota
	// Drain tells the directory that the gateway is leaving, and calls the core's Drain, which asks the clients to move.
	Drain
	// EndSessions calls the core's CloseAll with [ShuttingDown], and runs one last Step.
	EndSessions
	// DropConnections calls the core's LoseAll, and runs one last Step. The sessions live on, to be resumed elsewhere.
	DropConnections
)

// Leave is the gateway's transition function. The driver calls it when the gateway fails or is told to leave, and
// from then on every so often, until the state is [Done].
func (g *Gateway) Leave(now time.Duration, facts GatewayFacts) GatewayAction {
	switch g.state {
	case Running, Draining:
		switch {
		case facts.Together:
			g.state = Done
			return EndSessions
		case facts.Failed || g.drained(now, facts):
			g.state = Flushing
			g.deadline = now + flushPatience
			if facts.Lease != nil {
				g.state = Done // The workers may have stopped listening to it.
			}
			return DropConnections
		case g.state == Running:
			g.state = Draining
			g.deadline = now + drainPatience
			return Drain
		}
	case Flushing:
		if now >= g.deadline || facts.Untaken == 0 {
			g.state = Done
		}
	}
	return Continue
}

// drained reports whether a drain has moved every client, or has run out of time.
func (g *Gateway) drained(now time.Duration, facts GatewayFacts) bool {
	return g.state == Draining && (facts.Clients == 0 || now > g.deadline)
}
