package front

import (
	"context"
	"time"

	"github.com/throng/throng/internal/datagram"
	"github.com/throng/throng/internal/netcode"
)

// gather is the pause between reads while datagrams come thick and fast. Waking for each would cost more than reading it.
const gather = 2 * time.Millisecond

func (f *Front) readUDP(context.Context) error {
	reader := datagram.NewReader(f.socket)
	last := time.Now()
	for {
		count, err := reader.Read()
		if err != nil {
			return nil //nolint:nilerr // the socket has been closed
		}
		f.mu.Lock()
		now := time.Now()
		for i := range count {
			from, packet := reader.At(i)
			f.netcode.Receive(now, from, packet)
		}
		f.post()
		f.mu.Unlock()
		if count == datagram.BatchSize || !datagram.Batches {
			f.fullReads.Add(1)
		}
		// At two datagrams a pause or fewer, there is little to save.
		busy := time.Duration(count)*gather > 2*now.Sub(last)
		last = now
		if datagram.Batches && busy && count < datagram.BatchSize {
			time.Sleep(gather)
		}
	}
}

// letRead waits after a long tick while the reader clears its backlog. The two share a lock, so when ticks ran
// end to end it would get one batch for each, and the lost acknowledgements would make them longer still.
func (f *Front) letRead(tickBegan time.Time) {
	half := f.game.Settings.Duration(1) / 2
	if time.Since(tickBegan) < half {
		return
	}
	start := time.Now()
	seen := int64(-1)
	for seen != f.fullReads.Load() && time.Since(start) < half {
		seen = f.fullReads.Load()
		time.Sleep(gather / 2)
	}
}

// udpHandler joins netcode's clients to the gateway. It is called with the lock held.
type udpHandler struct{ front *Front }

func (h udpHandler) Full() bool { return h.front.unready() != nil }

func (h udpHandler) Connected(from *netcode.Peer) {
	p := &peer{
		log:  h.front.log.With("transport", "udp", "address", from.Address()),
		send: from.Send,
		shut: func(string) { from.Disconnect() },
	}
	from.Value = p
	if err := h.front.connect(&from.Grant, p); err != nil {
		h.front.turnAway(p, from.Address().String(), err)
		from.Disconnect()
	}
}

func (h udpHandler) Payload(from *netcode.Peer, data []byte) {
	h.front.receive(from.Value.(*peer), data)
}

func (h udpHandler) Gone(from *netcode.Peer) { from.Value.(*peer).client.Lose() }
