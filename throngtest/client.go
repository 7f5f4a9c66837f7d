package throngtest

import (
	"context"
	"time"

	"github.com/throng/throng"
	"github.com/throng/throng/client"
	"github.com/throng/throng/internal/game"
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

// Connect is [World.Join] that runs no tick, so that many can join at once, or the first packets be tapped.
func (w *World) Connect(name string, link Link) *Client {
	w.t.Helper()
	c, err := w.connect(throng.Login{Name: name}, link)
	if err != nil {
		w.t.Fatalf("%s cannot connect: %v", name, err)
	}
	return c
}

// LogIn is [World.Join] for a client with an account, which is also its name.
func (w *World) LogIn(account string, link Link) *Client {
	w.t.Helper()
	c, err := w.Admit(throng.Login{Name: account, Account: account}, link)
	if err != nil {
		w.t.Fatalf("%s cannot log in: %v", account, err)
	}
	return c
}

// Admit is [World.Join] for a client whose token has said all that is in login. It returns the game's refusal, if there is one.
func (w *World) Admit(login throng.Login, link Link) (*Client, error) {
	w.t.Helper()
	c, err := w.connect(login, link)
	if err == nil {
		w.Until(login.Name+" has joined", c.Joined)
	}
	return c, err
}

func (w *World) connect(login throng.Login, link Link) (*Client, error) {
	who, err := w.sim.Game().LogIn(context.Background(), game.Login(login), w.config.Report)
	if err != nil {
		return nil, err
	}
	end, err := w.sim.Connect(who, sim.Link(link))
	if err != nil {
		return nil, err
	}
	c := &Client{Client: client.New(end), end: end}
	c.SetRedial(func() client.Transport {
		c.end = c.end.Redial()
		return c.end
	})
	w.clients = append(w.clients, c)
	return c, nil
}

// Join adds a client, and runs ticks until the server has welcomed it. As with [client.Dial], no entity has entered yet,
// so set its callbacks next.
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
