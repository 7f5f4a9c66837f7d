// Package node is one run of a worker or a gateway under one number: its seat in the directory, and its links to the
// other nodes. A process that loses its place makes a new node. The package may not touch a core, or write to the store.
package node

import (
	"errors"
	"fmt"
	"iter"
	"sync/atomic"
	"time"

	"github.com/throng/throng/internal/directory"
	"github.com/throng/throng/internal/link"
	"github.com/throng/throng/internal/store"
)

var errParted = errors.New("its link to a live node cannot be mended")

// Node is a place in a world.
type Node struct {
	directory.Seat
	*link.Hub
	// Opened is what the store held when the node got its number.
	Opened store.Opened

	// lapsed is when its lease was last in doubt. Links are not judged over a time when nobody could be given up.
	lapsed time.Time
	// judged is when its links were last judged.
	judged time.Time
	looks  atomic.Uint64
}

// Look returns the present view, and an error unless the node may act on it. It also has the links follow that view.
// Only the node's loop may call it.
func (n *Node) Look() (*directory.View, error) {
	view := n.View()
	err := n.Check()
	n.Follow(view)
	n.looks.Add(1)
	now := time.Now()
	if err != nil {
		n.lapsed = now
		return view, err
	}
	if now.Sub(n.judged) > directory.ReportEvery {
		n.judged = now
		if from := n.Parted(n.lapsed); from != 0 {
			return view, fmt.Errorf("%w: node %d", errParted, from)
		}
	}
	return view, nil
}

// Looks counts the calls of Look, and so shows whether the node's loop is turning.
func (n *Node) Looks() uint64 { return n.looks.Load() }

// LostPlace reports whether an error means that the node can never run again under its number.
func LostPlace(err error) bool {
	return errors.Is(err, directory.ErrExpired) || errors.Is(err, store.ErrFenced) || errors.Is(err, errParted)
}

// Others yields the nodes that a worker has links with, oldest first.
func (n *Node) Others(view *directory.View) iter.Seq2[*directory.Member, *link.Pipe] {
	return func(yield func(*directory.Member, *link.Pipe) bool) {
		for i := range view.Members {
			member := &view.Members[i]
			if member.Node == n.Node {
				continue
			}
			if !yield(member, n.Pipe(member.Node)) {
				return
			}
		}
	}
}
