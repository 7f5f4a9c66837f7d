package bench

import (
	"time"

	"github.com/throng/throng/internal/connection"
	"github.com/throng/throng/internal/protocol"
	"github.com/throng/throng/internal/sim"
)

// acknowledger is a client that says hello and acknowledges packets, and decodes nothing.
type acknowledger struct {
	end    *sim.End
	start  time.Time
	conn   *connection.Conn
	packet [64]byte
}

func (s *scene) joinDeaf(link sim.Link) {
	end, err := s.Connect("", "", link)
	s.fail(err)
	a := &acknowledger{end: end, start: s.Now(), conn: connection.New(connection.Config{Bandwidth: 1 << 20, Period: halfTick, MaxMessage: protocol.MaxServerMessage}, 0)}
	a.conn.Write(protocol.AppendHello(nil, ""))
	s.deaf = append(s.deaf, a)
}

func (a *acknowledger) update(now time.Duration) error {
	for data, _ := a.end.Receive(); data != nil; data, _ = a.end.Receive() {
		packet, fresh, err := a.conn.Open(now, data)
		if fresh {
			a.conn.Accept(packet)
		}
		for message := data; message != nil && err == nil; {
			message, err = a.conn.Read()
		}
		if err != nil {
			return err
		}
	}
	if a.conn.Update(now); !a.conn.AckDue() && !a.conn.ReliableDue() {
		return nil
	}
	packet, _ := a.conn.Begin(a.packet[:0], len(a.packet), false)
	a.conn.Finish(now, packet)
	return a.end.Send(packet)
}
