package front

import (
	"runtime"
	"sync"
	"time"

	"github.com/throng/throng/internal/gateway"
	"github.com/throng/throng/internal/host/node"
	"github.com/throng/throng/internal/loop"
	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
)

// Housekeeping is how often timeouts are applied, and clients kept alive while the workers are silent.
const Housekeeping = 100 * time.Millisecond

// The methods in this file belong to the gateway's loop, which is one goroutine.

// Attach starts a new gateway as the given node, with the settings that were in force.
func (f *Front) Attach(n *node.Node) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	inForce := f.gateway.Settings()
	f.node.Store(n)
	f.gateway = f.newGateway(n.Node, n.Opened.SpentTokens())
	f.detached = make(chan struct{})
	return f.gateway.SetSettings(&inForce)
}

func (f *Front) newGateway(id wire.Node, spent stream.Spent) *gateway.Gateway {
	lanes := runtime.GOMAXPROCS(0)
	return gateway.New(gateway.Config{
		ID:       id,
		Schema:   &f.game.Schema,
		Build:    f.game.Build(),
		Settings: f.game.Settings,
		Secret:   f.ticketKey,
		Spent:    spent,
		Filter:   f.game.Filter,
		Report:   f.faults.Mistake,
		Lanes:    lanes,
		Parallel: func(work func(int)) {
			var others sync.WaitGroup
			for lane := 1; lane < lanes; lane++ {
				others.Go(func() { work(lane) })
			}
			work(0)
			others.Wait()
		},
	})
}

// Ready reports whether the gateway has heard that the world has started. It takes no lock, since only the loop changes that.
func (f *Front) Ready() bool { return f.gateway.Ready() }

// Tick applies what the workers have sent, and serves the clients if every worker's tick has come or the rest are overdue.
// It reports false if the gateway is still waiting for some worker.
func (f *Front) Tick(overdue bool) (complete bool, _ error) {
	defer f.letRead(time.Now())
	f.mu.Lock()
	defer f.mu.Unlock()
	start := time.Now()
	news, err := f.apply()
	f.observe("apply", time.Since(start))
	complete = overdue || f.gateway.Level()
	worthAStep := overdue || complete && news
	if err == nil && worthAStep {
		f.step()
		f.observeWholeTick()
	}
	f.busy.Add(int64(time.Since(start)))
	return complete, err
}

// KeepHouse applies timeouts, and steps the gateway if no tick has done so of late. It returns the number of clients.
func (f *Front) KeepHouse() (clients int, err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.netcode.Update(time.Now())
	if time.Since(f.stepped) > Housekeeping {
		_, err = f.apply()
		if err == nil {
			f.step()
		}
	}
	f.post()
	return f.gateway.Stats().Clients, err
}

// Drain asks the clients to move to other gateways.
func (f *Front) Drain() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.gateway.Drain()
}

// EndSessions says goodbye to every client, and detaches the gateway from its node.
func (f *Front) EndSessions() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.gateway.CloseAll(loop.ShuttingDown)
	f.detach()
}

// DropConnections ends every connection, and detaches the gateway from its node. The sessions can be resumed elsewhere.
func (f *Front) DropConnections() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.gateway.LoseAll()
	f.detach()
}

// The methods below need the lock to be held.

func (f *Front) detach() {
	f.step()
	f.node.Store(nil)
	close(f.detached)
}

// apply gives the gateway the view, and the records that have come. A lease that is in doubt does not stop a gateway,
// for it owns nothing.
func (f *Front) apply() (news bool, _ error) {
	n := f.node.Load()
	view, err := n.Look()
	if node.LostPlace(err) {
		return false, err
	}
	f.gateway.SetView(view)
	f.gateway.SetCongested(n.Congested())
	for _, from := range view.Workers {
		records, theirs := n.Pipe(from).Take()
		if theirs != nil {
			f.gateway.Meet(from, theirs)
		}
		if err := f.gateway.Apply(from, records); err != nil {
			return false, err
		}
		news = news || len(records) > 0
	}
	n.Tick.Store(int64(f.gateway.Tick()))
	return news, nil
}

func (f *Front) step() {
	f.stepped = time.Now()
	f.gateway.Step(f.stepped.Sub(f.start))
	f.post()
	f.observe("serve", time.Since(f.stepped))
}

// post sends on all that the gateway and netcode have made. The transports call it too.
func (f *Front) post() {
	f.out.Flush()
	n := f.node.Load()
	if n == nil {
		return
	}
	for _, to := range n.View().Workers {
		n.Pipe(to).Post(f.gateway.Output(to), nil)
	}
}

// observeWholeTick measures from when the newest tick was due until now, when its packets have gone.
func (f *Front) observeWholeTick() {
	n := f.node.Load()
	var due time.Time
	for _, from := range n.View().Workers {
		if beat := n.Pipe(from).Heard(); beat.Tick >= f.gateway.Tick() && beat.Due.After(due) {
			due = beat.Due
		}
	}
	if !due.IsZero() {
		f.observe("whole", time.Since(due))
	}
}
