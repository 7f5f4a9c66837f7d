package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/throng/throng/internal/build"
	"github.com/throng/throng/internal/directory"
	"github.com/throng/throng/internal/directory/etcd"
	"github.com/throng/throng/internal/link"
	"github.com/throng/throng/internal/survey"
	"github.com/throng/throng/internal/wire"
)

// askPatience is how long another process has to say how it is.
const askPatience = 500 * time.Millisecond

// ClusterConfig says how a process finds the others of its cluster, and they it.
type ClusterConfig struct {
	Etcd   etcd.Config
	Secret link.Secret
	// Link is the TCP address for the others, and Advertise the host that they are to dial, if it is not Link's.
	Link, Advertise string
	// HungAfter is how long one tick may take before the process gives up.
	HungAfter time.Duration
}

// cluster is a process's ties to the others.
type cluster struct {
	*Host
	directory *etcd.Directory
	port      *link.Port
	self      directory.Member
	hungAfter time.Duration
	// strays counts the times in a row that the store was in use while the directory was empty.
	strays int
	seat   atomic.Pointer[etcd.Seat] // the latest
}

func (h *Host) openCluster(ctx context.Context, config *ClusterConfig) (err error) {
	c := &cluster{Host: h, self: directory.Member{Gateway: h.front != nil}, hungAfter: config.HungAfter}
	h.cluster = c
	listener, err := hold(h)(listenTCP(config.Link))
	if err != nil {
		return err
	}
	host, port, _ := net.SplitHostPort(listener.Addr().String())
	if net.ParseIP(host).IsUnspecified() {
		host, _ = os.Hostname() // without one, the others will say that they cannot reach it
	}
	c.self.Link = net.JoinHostPort(cmp.Or(config.Advertise, host), port)
	if c.port, err = link.NewPort(config.Secret, h.keeper.opened.World, h.game.Build(), h.log); err != nil {
		return err
	}
	config.Etcd.Costs = c.askCosts
	config.Etcd.Logger = h.log
	err = h.await(ctx, func() (away bool, err error) {
		c.directory, err = etcd.Open(config.Etcd)
		return errors.Is(err, context.DeadlineExceeded), err
	})
	if err != nil {
		return err
	}
	h.closers = append(h.closers, c.directory.Close)
	h.services = append(h.services, func(ctx context.Context) error { return c.port.Serve(ctx, listener, c.routes()) })
	var serve func(context.Context, *node) error
	if h.front == nil {
		serve = h.loops[0].serve
	} else {
		serve, c.self.Public = h.front.serve, h.front.publicURL()
		h.front.ticketKey = config.Secret.Key("tickets of " + h.keeper.opened.World)
	}
	h.parts = append(h.parts, func(ctx context.Context) error { return c.holdPlace(ctx, serve) })
	return nil
}

// await tries again for as long as what it needs is only away.
func (h *Host) await(ctx context.Context, try func() (away bool, _ error)) error {
	for {
		away, err := try()
		if !away || ctx.Err() != nil {
			return err
		}
		h.troubles.warn("start delayed", "cannot start yet, and will try again", "error", err)
		time.Sleep(directory.ReportEvery)
	}
}

// watchOver ends the process if a node's loop stops turning. Its lease would go on being renewed, and the whole world
// would wait for it. Time in which the process is frozen does not count.
func (c *cluster) watchOver(ctx context.Context, n *node) {
	var looks uint64
	var still time.Duration
	_ = every(ctx, directory.ReportEvery, func() {
		if now := n.looks.Load(); now != looks {
			looks = now
			still = 0
		} else if still += directory.ReportEvery; still >= c.hungAfter {
			stacks := make([]byte, 1<<20)
			c.log.Error("a tick has taken longer than --hung-after, so this process ends", "stacks", string(stacks[:runtime.Stack(stacks, true)]))
			os.Exit(1)
		}
	})
}

// holdPlace joins, and joins again under a new number whenever the place is lost.
func (c *cluster) holdPlace(ctx context.Context, serve func(context.Context, *node) error) error {
	for ctx.Err() == nil {
		n, err := c.join(ctx)
		if _, refused := errors.AsType[link.RefusedError](err); refused || c.strays > 1 {
			return err
		}
		if err != nil {
			if ctx.Err() == nil && !errors.Is(err, errStrays) {
				c.troubles.warn("join failed", "cannot join the cluster yet, and will try again", "error", err)
				time.Sleep(directory.ReportEvery)
			}
			continue
		}
		c.log.Info("joined the cluster", "node", n.Node, "link", c.self.Link)
		serving, done := context.WithCancel(context.WithoutCancel(ctx))
		go c.watchOver(serving, n)
		err = serve(ctx, n)
		done()
		n.Close()
		n.Leave()
		if !lostPlace(err) {
			return err
		}
		c.troubles.warn("place lost", "this process has lost its place in the cluster, and will join again as a new node", "node", n.Node, "reason", err)
	}
	return nil
}

func (c *cluster) join(ctx context.Context) (*node, error) {
	n := &node{}
	member := c.self
	probed := map[wire.Node]bool{}
	checked := map[uint64]bool{c.game.Build().Hash(): true}
	seat, err := c.directory.Join(ctx, func(live []directory.Member, newest wire.Node) (_ directory.Member, err error) {
		if len(live) > 0 {
			c.strays = 0
		} else if err := c.checkAlone(newest); err != nil {
			return member, err
		}
		// A process that could not be linked must never get into the view, where the world would wait for it.
		for _, m := range live {
			if probed[m.Node] || m.Gateway && member.Gateway && !live[0].Gateway {
				continue
			}
			theirs, err := c.port.Probe(ctx, m.Link, member.Link)
			if err == nil && !m.Gateway && !member.Gateway {
				err = c.checkReads(theirs, checked)
			}
			if err != nil {
				return member, fmt.Errorf("cannot be linked with node %d at %s: %w", m.Node, m.Link, err)
			}
			probed[m.Node] = true
		}
		if member.Node <= newest {
			member.Node, n.opened, err = c.keeper.newNode(newest, !member.Gateway)
		}
		return member, err
	})
	if err != nil {
		return nil, err
	}
	n.Seat, n.Hub = seat, c.port.NewHub(member.Node)
	c.seat.Store(seat)
	return n, nil
}

// checkReads refuses a worker that could not read the entities of a build that is running. checked has the builds that it could.
func (c *cluster) checkReads(running *build.Build, checked map[uint64]bool) error {
	if checked[running.Hash()] {
		return nil
	}
	err := survey.CheckTakeover(c.keeper.store, c.game.Build(), running)
	if _, refused := errors.AsType[survey.Refusal](err); refused {
		return link.Refused(err)
	}
	checked[running.Hash()] = err == nil
	return err
}

var errStrays = errors.New("the store is being written by workers that are not in this directory; check --etcd and --etcd-prefix")

// checkAlone is for the first process in a directory. If the store has workers that the directory has never heard of, they
// must have stopped, or each side would fence the other for ever.
func (c *cluster) checkAlone(newest wire.Node) error {
	before, err := c.keeper.store.Reopen()
	if err != nil || before.NewestWorker <= newest {
		return err
	}
	time.Sleep(2*c.game.Settings.CheckpointInterval + directory.ReportEvery)
	after, err := c.keeper.store.Reopen()
	if err == nil && after.Tick != before.Tick {
		c.strays++ // the first time, it may be a process that has joined meanwhile
		return errStrays
	}
	return err
}
