package throngtest

import (
	"time"

	"github.com/throng/throng/client"
	"github.com/throng/throng/internal/sim"
)

// Link is how the network treats a client's packets, in each direction. The zero value is a perfect link.
type Link struct {
	// Delay is one way. Each packet takes up to Jitter longer.
	Delay, Jitter time.Duration
	// Loss, Duplicate and Reorder are chances, from 0 to 1. A reordered packet is up to 100 ms late.
	Loss, Duplicate, Reorder float64
	// Bandwidth, if set, is in kbit/s. Packets queue behind it for up to a second.
	Bandwidth int
}

// Client is a real client that the world updates. It resumes its session if its link fails for long.
type Client struct {
	*client.Client
	// Frozen stops the updates, as a hidden browser tab does.
	Frozen bool
	// Err is what ended the client, once something has.
	Err error

	end *sim.End
}

// Connect adds a client, and runs no tick, so that its callbacks can be set before anything enters.
func (w *World) Connect(name string, link Link) *Client {
	w.t.Helper()
	return w.connect(name, "", link)
}

// LogIn is [World.Join] for a client with an account, which is also its name.
func (w *World) LogIn(account string, link Link) *Client {
	w.t.Helper()
	c := w.connect(account, account, link)
	w.Until(account+" has joined", c.Joined)
	return c
}

func (w *World) connect(name, account string, link Link) *Client {
	w.t.Helper()
	end, err := w.sim.Connect(name, account, sim.Link(link))
	if err != nil {
		w.t.Fatalf("%s cannot connect: %v", name, err)
	}
	c := &Client{Client: client.New(end), end: end}
	c.SetRedial(func() client.Transport {
		c.end = c.end.Redial()
		return c.end
	})
	w.clients = append(w.clients, c)
	return c
}

// Join adds a client, and runs ticks until the server has welcomed it.
func (w *World) Join(name string, link Link) *Client {
	w.t.Helper()
	c := w.Connect(name, link)
	w.Until(name+" has joined", c.Joined)
	return c
}

// SetLink changes the client's network from now on.
func (c *Client) SetLink(link Link) { c.end.Link = sim.Link(link) }

// Tap has a function see each packet that the server sends to the client, and say whether it goes on its way.
func (c *Client) Tap(tap func(packet []byte) (deliver bool)) { c.end.Tap = tap }

// SendRaw sends the server any bytes as a packet of the client's.
func (c *Client) SendRaw(packet []byte) { _ = c.end.Send(packet) }
