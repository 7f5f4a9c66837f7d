package host

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/throng/throng/internal/build"
	"github.com/throng/throng/internal/directory"
	"github.com/throng/throng/internal/host/node"
	"github.com/throng/throng/internal/link"
	"github.com/throng/throng/internal/store"
	"github.com/throng/throng/internal/survey"
	"github.com/throng/throng/internal/wire"
)

// joining is one attempt to join the cluster. The directory may ask it to apply several times, if the members change meanwhile.
type joining struct {
	*cluster
	member directory.Member
	opened store.Opened
	// probed has the nodes that this process could be linked with, and readable the hashes of the builds whose entities it can read.
	probed   map[wire.Node]bool
	readable map[uint64]bool
}

// join gets the process a seat under a new number.
func (c *cluster) join(ctx context.Context) (*node.Node, error) {
	j := &joining{cluster: c, member: c.self, probed: map[wire.Node]bool{}, readable: map[uint64]bool{c.build.Hash(): true}}
	seat, err := c.directory.Join(ctx, func(live []directory.Member, newest wire.Node) (directory.Member, error) {
		err := j.prepare(ctx, live, newest)
		return j.member, err
	})
	if err != nil {
		return nil, err
	}
	n := &node.Node{Seat: seat, Hub: c.port.NewHub(j.member.Node), Opened: j.opened}
	c.seat.Store(seat)
	return n, nil
}

// prepare checks that the process can work with the live members, and gives it a number above the newest.
func (j *joining) prepare(ctx context.Context, live []directory.Member, newest wire.Node) (err error) {
	if len(live) > 0 {
		j.strays = 0
	} else if err := j.checkAlone(newest); err != nil {
		return err
	}
	// A process that could not be linked must never get into the view, where the world would wait for it.
	for _, other := range live {
		// Gateways have no links with each other, so one is probed only if the oldest member is not a worker.
		bothGateways := other.Gateway && j.member.Gateway
		if j.probed[other.Node] || bothGateways && !live[0].Gateway {
			continue
		}
		if err := j.probe(ctx, other); err != nil {
			return fmt.Errorf("cannot be linked with node %d at %s: %w", other.Node, other.Link, err)
		}
		j.probed[other.Node] = true
	}
	if j.member.Node <= newest {
		j.member.Node, j.opened, err = j.backend.NewClusterNode(newest, !j.member.Gateway)
	}
	return err
}

func (j *joining) probe(ctx context.Context, other directory.Member) error {
	theirs, err := j.port.Probe(ctx, other.Link, j.member.Link)
	if err != nil || other.Gateway || j.member.Gateway {
		return err
	}
	return j.checkReads(theirs)
}

// checkReads refuses a worker that could not read the entities of a build that is running.
func (j *joining) checkReads(running *build.Build) error {
	if j.readable[running.Hash()] {
		return nil
	}
	err := survey.CheckTakeover(j.backend.Store, j.build, running)
	if _, refused := errors.AsType[survey.Refusal](err); refused {
		return link.Refused(err)
	}
	j.readable[running.Hash()] = err == nil
	return err
}

var errStrays = errors.New("the store is being written by workers that are not in this directory; check --etcd and --etcd-prefix")

// checkAlone is for the first process in a directory. If the store has workers that the directory has never heard of, they
// must have stopped, or each side would fence the other for ever.
func (c *cluster) checkAlone(newest wire.Node) error {
	before, err := c.backend.Store.Reopen()
	if err != nil || before.NewestWorker <= newest {
		return err
	}
	time.Sleep(2*c.game.Settings.CheckpointInterval + directory.ReportEvery)
	after, err := c.backend.Store.Reopen()
	if err == nil && after.Tick != before.Tick {
		c.strays++ // the first time, it may be a process that has joined meanwhile
		return errStrays
	}
	return err
}
