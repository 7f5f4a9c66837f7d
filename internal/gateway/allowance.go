package gateway

import "time"

// What a client may send is well above what the clients of this module can, and far below what would slow a tick.
const (
	bytesPerSecond, byteBurst = 256 << 10, 1 << 20
	// A packet costs at least packetCost, and a command that comes too fast refusalCost.
	packetCost, refusalCost = 256, 128
	// inputBurst covers a client that has stalled. After that it may send two inputs for each tick.
	inputBurst = 256
)

// allowance is a token bucket that starts full.
type allowance struct {
	owed float64
	at   time.Duration
}

func (a *allowance) spend(now time.Duration, cost, perSecond, burst int) bool {
	a.owed = max(0, a.owed-(now-a.at).Seconds()*float64(perSecond))
	a.at = now
	if a.owed+float64(cost) > float64(burst) {
		return false
	}
	a.owed += float64(cost)
	return true
}

// charge ends the connection of a client that floods.
func (c *Client) charge(now time.Duration, bytes int) bool {
	if !c.byteAllowance.spend(now, bytes, bytesPerSecond, byteBurst) {
		c.close("flooded", "sending too fast: the limit is 1,024 packets or 256 KiB a second")
	}
	return c.closing == nil
}
