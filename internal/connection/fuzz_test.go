package connection_test

import (
	"bytes"
	"slices"
	"testing"
	"time"

	"github.com/throng/throng/internal/connection"
	"github.com/throng/throng/internal/lab/allocs"
	"github.com/throng/throng/internal/wire"
)

const maxMessage, period = 4000, 20 * time.Millisecond

// end is a connection, and the messages that it has read.
type end struct {
	*connection.Conn
	got [][]byte
}

func newEnd() *end {
	return &end{Conn: connection.New(connection.Config{Bandwidth: 100_000, Period: period, MaxMessage: maxMessage}, 0)}
}

// send returns the next packet, or nil if there is no room for one.
func (e *end) send(now time.Duration) []byte {
	e.Update(now)
	if e.Room() == 0 {
		return nil
	}
	packet, _ := e.Begin(nil, e.Room(), true)
	e.Finish(now, packet)
	return packet
}

func (e *end) receive(now time.Duration, packet []byte) (fresh bool, _ error) {
	p, fresh, err := e.Open(now, packet)
	if !fresh {
		return false, err
	}
	e.Accept(p)
	for {
		message, err := e.Read()
		if message == nil {
			return true, err
		}
		e.got = append(e.got, bytes.Clone(message))
	}
}

// talker returns an end with several packets' worth to say.
func talker() *end {
	e := newEnd()
	for _, size := range []int{3, 0, 1500, 200} {
		e.Write(bytes.Repeat([]byte{7}, size))
	}
	return e
}

// Any packets leave an end within its limits. None is taken twice, and none of its own gets two verdicts.
func FuzzPackets(f *testing.F) {
	var packets [][]byte
	a := talker()
	b := talker()
	for now := period; now <= 5*period; now += period {
		_, _ = b.receive(now, a.send(now))
		packets = append(packets, wire.AppendBlob(nil, b.send(now)))
	}
	f.Add(slices.Concat(packets...))
	f.Add(slices.Concat(packets[1], packets[3], packets[0], packets[1]))
	f.Add(wire.AppendBlob(packets[4], connection.AppendClose(nil, "bye")))
	f.Fuzz(func(t *testing.T, data []byte) {
		e := talker()
		judged := map[connection.Seq]bool{}
		allocs.Limit(t, 64<<10+2000*len(data), func() {
			for r, now := wire.NewReader(data), period; r.Len() > 0; now += period {
				if sent := e.send(now); len(sent) > connection.MaxPacket {
					t.Fatalf("it sends %d bytes", len(sent))
				}
				packet := r.Blob()
				if _, err := e.receive(now, packet); err != nil {
					return
				}
				if fresh, _ := e.receive(now, packet); fresh {
					t.Fatalf("%x is taken twice", packet)
				}
				for _, v := range e.Verdicts() {
					if judged[v.Seq] {
						t.Fatalf("packet %d has a second verdict", v.Seq)
					}
					judged[v.Seq] = true
				}
				if e.Undelivered() < e.Unsent() || e.Unsent() < 0 || e.RoundTrip() < 0 || e.Rate() <= 0 {
					t.Fatalf("%d undelivered, %d unsent, a round trip of %v and a rate of %d", e.Undelivered(), e.Unsent(), e.RoundTrip(), e.Rate())
				}
			}
		})
		if slices.ContainsFunc(e.got, func(m []byte) bool { return len(m) > maxMessage }) {
			t.Error("a message is over the limit")
		}
	})
}

// Each byte of fates loses, delays or repeats one packet. Every message still comes once, and in order.
func FuzzDelivery(f *testing.F) {
	f.Add([]byte{0, 1, 200, 255}, []byte{})
	f.Add(bytes.Repeat([]byte{90, 3}, 20), []byte{0, 1, 0, 0, 0x46, 0xff, 2, 0, 0, 0x81, 0x33})
	f.Fuzz(func(t *testing.T, sizes, fates []byte) {
		ends := [2]*end{newEnd(), newEnd()}
		fates = fates[:min(len(fates), 1000)]
		var want [][]byte
		for i, size := range sizes[:min(len(sizes), 100)] {
			want = append(want, bytes.Repeat([]byte{byte(i)}, int(size)*int(size)%maxMessage))
			ends[0].Write(want[i])
		}
		due := map[int][][]byte{} // by turn; the ends take turns
		for turn := 0; ends[0].Undelivered() > 0; turn++ {
			e := ends[turn%2]
			now := time.Duration(turn) * period
			if now > 10*time.Minute {
				t.Fatalf("%d bytes are never delivered", ends[0].Undelivered())
			}
			for _, packet := range due[turn] {
				if _, err := e.receive(now, packet); err != nil {
					t.Fatal(err)
				}
			}
			packet := e.send(now)
			fate := 1
			if packet == nil {
				continue
			}
			if len(fates) > 0 {
				fate = int(fates[0])
				fates = fates[1:]
			}
			for copies, at := 0, turn+1+fate/4*2; copies < fate%4; copies, at = copies+1, at+40 {
				due[at] = append(due[at], packet)
			}
		}
		if !slices.EqualFunc(ends[1].got, want, bytes.Equal) {
			t.Errorf("%d messages came, and are not the %d that were sent", len(ends[1].got), len(want))
		}
	})
}
