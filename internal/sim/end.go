package sim

import (
	"math/rand/v2"

	"github.com/throng/throng/internal/gateway"
	"github.com/throng/throng/internal/stream"
)

// End is a client's end of a simulated link. It is a client.Transport.
type End struct {
	// Link may be changed at any time.
	Link Link
	// Tap, if set, sees each packet that the server sends, and says whether it goes on its way.
	Tap func(packet []byte) bool
	// Dropped is why the server ended the connection, once it has.
	Dropped string

	world    *World
	who      stream.Identity
	client   *gateway.Client
	up, down pipe
}

// Connect opens a link to the next gateway in turn.
func (w *World) Connect(who stream.Identity, link Link) (e *End, err error) {
	if len(w.Gateways) == 0 {
		return nil, gateway.ErrNotReady
	}
	n := w.Gateways[w.endsMade%uint64(len(w.Gateways))]
	e = w.newEnd(who, link)
	if e.client, err = n.Gateway.Connect(w.now, who, (*serverEnd)(e)); err != nil {
		return nil, err
	}
	n.asGateway.ends = append(n.asGateway.ends, e)
	return e, nil
}

func (w *World) newEnd(who stream.Identity, link Link) *End {
	w.endsMade++
	e := &End{Link: link, world: w, who: who}
	e.up.random = rand.New(rand.NewPCG(w.config.Seed, 2*w.endsMade))
	e.down.random = rand.New(rand.NewPCG(w.config.Seed, 2*w.endsMade+1))
	return e
}

// Redial opens another link like this one, to the next gateway in turn. If that is refused, nothing comes over it.
func (e *End) Redial() *End {
	next, err := e.world.Connect(e.who, e.Link)
	if err != nil {
		next = e.world.newEnd(e.who, e.Link)
	}
	next.Tap = e.Tap
	return next
}

// Send sends a packet to the server.
func (e *End) Send(packet []byte) error {
	e.up.send(&e.Link, e.world.now, packet)
	return nil
}

// Receive returns the next packet from the server that has arrived, or nil.
func (e *End) Receive() ([]byte, error) {
	p, _ := e.down.receive(e.world.now)
	return p.data, nil
}

// Close does nothing: the server learns of it from packets, or from their absence.
func (e *End) Close() error { return nil }

type serverEnd End

func (e *serverEnd) Send(packet []byte) {
	if e.Tap == nil || e.Tap(packet) {
		e.down.send(&e.Link, e.world.now, packet)
	}
}

func (e *serverEnd) Close(reason string, _ bool) { e.Dropped = "dropped: " + reason }
