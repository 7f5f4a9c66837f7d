package host

import (
	"cmp"
	"context"
	"errors"
	"net"
	"net/http"
	"os"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/throng/throng/internal/build"
	"github.com/throng/throng/internal/directory"
	"github.com/throng/throng/internal/directory/etcd"
	"github.com/throng/throng/internal/host/httpd"
	"github.com/throng/throng/internal/host/node"
	"github.com/throng/throng/internal/host/service"
	"github.com/throng/throng/internal/link"
)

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
	*process
	config    ClusterConfig
	build     *build.Build
	directory *etcd.Directory
	port      *link.Port
	// self is how the process appears in the directory, apart from its node's number.
	self directory.Member
	// strays counts the times in a row that the store was in use while the directory was empty.
	strays int
	seat   atomic.Pointer[etcd.Seat] // the latest
}

// open listens for the other processes, who may ask for the given routes, and connects to the directory.
func (c *cluster) open(ctx context.Context, routes *http.ServeMux, services *service.Group) error {
	listener, err := httpd.Listen(c.config.Link)
	if err != nil {
		return err
	}
	services.OnClose(listener.Close)
	host, port, _ := net.SplitHostPort(listener.Addr().String())
	if net.ParseIP(host).IsUnspecified() {
		host, _ = os.Hostname() // without one, the others will say that they cannot reach it
	}
	c.self.Link = net.JoinHostPort(cmp.Or(c.config.Advertise, host), port)
	c.build = c.game.Build()
	c.port, err = link.NewPort(c.config.Secret, c.backend.Opened.World, c.build, c.log)
	if err != nil {
		return err
	}

	c.config.Etcd.Costs = c.askCosts
	c.config.Etcd.Logger = c.log
	err = c.faults.Await(ctx, func() (away bool, err error) {
		c.directory, err = etcd.Open(c.config.Etcd)
		return errors.Is(err, context.DeadlineExceeded), err
	})
	if err != nil {
		return err
	}
	services.OnClose(c.directory.Close)
	routes.HandleFunc("GET /costs", c.getCosts)
	services.Add(func(ctx context.Context) error { return c.port.Serve(ctx, listener, routes) })
	return nil
}

// exitIfHung ends the process if a node's loop stops turning. Its lease would go on being renewed, and the whole world
// would wait for it. Time in which the process is frozen does not count.
func (c *cluster) exitIfHung(ctx context.Context, n *node.Node) {
	var looks uint64
	var still time.Duration
	_ = service.Every(ctx, directory.ReportEvery, func() {
		if now := n.Looks(); now != looks {
			looks = now
			still = 0
			return
		}
		still += directory.ReportEvery
		if still >= c.config.HungAfter {
			stacks := make([]byte, 1<<20)
			length := runtime.Stack(stacks, true)
			c.log.Error("a tick has taken longer than --hung-after, so this process ends", "stacks", string(stacks[:length]))
			os.Exit(1)
		}
	})
}

// holdPlace joins, and joins again under a new number whenever the place is lost.
func (c *cluster) holdPlace(ctx context.Context, serve func(context.Context, *node.Node) error) error {
	for ctx.Err() == nil {
		n, err := c.join(ctx)
		_, refused := errors.AsType[link.RefusedError](err)
		if refused || c.strays > 1 {
			return err
		}
		if err != nil {
			if ctx.Err() == nil && !errors.Is(err, errStrays) {
				c.faults.Warn("join failed", "cannot join the cluster yet, and will try again", "error", err)
				time.Sleep(directory.ReportEvery)
			}
			continue
		}
		c.log.Info("joined the cluster", "node", n.Node, "link", c.self.Link)
		serving, done := context.WithCancel(context.WithoutCancel(ctx))
		go c.exitIfHung(serving, n)
		err = serve(ctx, n)
		done()
		n.Close()
		n.Leave()
		if !node.LostPlace(err) {
			return err
		}
		c.faults.Warn("place lost", "this process has lost its place in the cluster, and will join again as a new node", "node", n.Node, "reason", err)
	}
	return nil
}
