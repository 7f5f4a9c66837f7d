package mesh

import (
	"errors"
	"strings"
	"testing"

	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/internal/worker/peer"
)

func TestATicksRecordsFollowOneTickAndAnIdleTickHasNone(t *testing.T) {
	m := newMesh(t, 1, self)
	m.Peer(1).Send(peer.Borrow{ID: 1})
	m.Broadcast(peer.Written{Number: 1})
	expect(t, "a busy tick", sent(m, 1), "Tick Borrow Written")
	m.ClearPeers()
	expect(t, "an idle tick", sent(m, 1), "")
}

func TestRecordsThatMustWaitAreKeptAndHoldUpNoOtherLink(t *testing.T) {
	m := newMesh(t, 1, self, 5)
	m.Receive(1, []byte("ab.cd"))
	m.Receive(5, []byte("xy"))
	var read []byte
	err := ReadAll(m.Peers, func(_ *Link, r *wire.Reader) bool {
		b := r.Byte()
		read = append(read, b)
		return b != '.'
	})
	expect(t, "error", err, nil)
	expect(t, "read", string(read), "ab.xy")
	expect(t, "left from worker 1", received(t, m.Peer(1)), "cd")
	expect(t, "left from worker 5", received(t, m.Peer(5)), "")
}

func TestACorruptStreamIsNamedAndHoldsUpNoOtherLink(t *testing.T) {
	m := newMesh(t, 1, self, 5)
	m.Receive(1, []byte("a"))
	m.Receive(5, []byte("xy"))
	var read []byte
	err := ReadAll(m.Peers, func(_ *Link, r *wire.Reader) bool {
		read = append(read, r.Bytes(2)...)
		return true
	})
	if !errors.Is(err, wire.ErrShort) || !strings.Contains(err.Error(), "node 1") {
		t.Errorf("the error is %v", err)
	}
	expect(t, "read", string(read), "xy")
}

func TestListsOfLinksKeepTheirOrder(t *testing.T) {
	m := newMesh(t, 1, self, 5, 7)
	list := Union([]*Link{m.Peer(5)}, m.Peers...)
	expectNodes(t, "Union", list, 5, 1, 7)
	expectNodes(t, "Without", Without(list, m.Peer(5)), 1, 7)
}
