package session

import "time"

// What a client may send is well above what the clients of this module can, and far below what would slow a tick.
const (
	bytesPerSecond = 256 << 10
	byteBurst      = 1 << 20
	// A packet costs at least packetCost, and a command that comes too fast costs refusalCost more.
	packetCost  = 256
	refusalCost = 128
	// inputBurst covers a client that has stalled. After that it may send two inputs for each tick.
	inputBurst = 256
)

// allowance is a token bucket that starts full.
type allowance struct {
	owed float64
	at   time.Duration
}

// spend takes the cost out of the bucket, unless the bucket has too little.
func (a *allowance) spend(now time.Duration, cost, perSecond, burst int) (afforded bool) {
	a.owed = max(0, a.owed-(now-a.at).Seconds()*float64(perSecond))
	a.at = now
	if a.owed+float64(cost) > float64(burst) {
		return false
	}
	a.owed += float64(cost)
	return true
}

// charge counts bytes against a client, and closes it if it floods.
func (c *Client) charge(now time.Duration, bytes int) {
	if afforded := c.byteAllowance.spend(now, bytes, bytesPerSecond, byteBurst); !afforded {
		c.close("flooded", "sending too fast: the limit is 1,024 packets or 256 KiB a second")
	}
}
