package node_test

import (
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/throng/throng/internal/directory"
	"github.com/throng/throng/internal/host/node"
	"github.com/throng/throng/internal/link"
	"github.com/throng/throng/internal/wire"
)

func TestTheNewerNodeLosesItsPlaceWhenALinkStaysBroken(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		memory := directory.NewMemory(0, func() time.Duration { return 0 })
		memory.Join(directory.Member{Node: 1})
		n := &node.Node{Seat: memory.Join(directory.Member{Node: 2}), Hub: link.NewHub(2)}
		var others []wire.Node
		for member := range n.Others(n.View()) {
			others = append(others, member.Node)
		}
		if !slices.Equal(others, []wire.Node{1}) {
			t.Fatalf("the others are %v", others)
		}

		time.Sleep(6 * time.Second)
		if _, err := n.Look(); err != nil {
			t.Errorf("after six seconds: %v", err)
		}
		time.Sleep(2 * time.Second)
		if _, err := n.Look(); !node.LostPlace(err) {
			t.Errorf("after eight seconds: %v", err)
		}
	})
}
