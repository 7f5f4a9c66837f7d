package gatewaytest

import (
	"fmt"

	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
)

// AddRecords adds a line for each record that a gateway has made for a worker.
func (tr *Transcript) AddRecords(worker wire.Node, records []byte) {
	in := wire.NewReader(records)
	for in.Len() > 0 {
		line := describe(&in)
		if in.Err() != nil {
			tr.Addf("worker %d <- %v", worker, in.Err())
			return
		}
		tr.Addf("worker %d <- %s", worker, line)
	}
}

// Session writes a session's id as the gateway that began it, a dot, and its number there.
func Session(id wire.ClientID) string {
	return fmt.Sprintf("%d.%d", id>>wire.CountBits, id%(1<<wire.CountBits))
}

// Term returns the term of a claim that a gateway makes on a tick. A transcript writes it as tick/gateway.
func Term(tick wire.Tick, gateway wire.Node) uint64 { return uint64(tick)<<16 | uint64(gateway) }

// when returns some words if a condition holds, each time after a space.
func when(condition bool, format string, args ...any) string {
	if !condition {
		return ""
	}
	return " " + fmt.Sprintf(format, args...)
}

func describe(in *wire.Reader) string {
	switch op := stream.Op(in.Byte()); op {
	case stream.OpJoin:
		var m stream.Join
		m.Read(in)
		term := when(m.Term != 0, "term=%d/%d", m.Term>>16, uint16(m.Term))
		return "join " + Session(m.Client) + " " + m.Name + term + when(m.Host, "host") + when(m.Asks, "asks")
	case stream.OpLeave:
		var m stream.Leave
		m.Read(in)
		return "leave " + Session(m.Client) + when(m.Moved, "moved") + when(m.Why != "", "why=%q", m.Why)
	case stream.OpMemo:
		var m stream.Memo
		m.Read(in)
		return "memo " + Session(m.Client) + when(m.Greeted, "greeted") + when(m.Avatar != 0, "avatar=%d", m.Avatar) +
			when(len(m.Subscriptions) > 0, "subscriptions=%v", m.Subscriptions) + when(len(m.Points) > 0, "focus=%s", m.Space)
	case stream.OpIntroduced:
		return "introduced up to " + Session(stream.ReadClient(in))
	case stream.OpInput:
		return describeInput(in)
	case stream.OpCommand:
		var m stream.Command
		m.Read(in)
		return fmt.Sprintf("command %d to %d %q", m.Number, m.Target, Text(m.Message)) + when(m.First, "first")
	case stream.OpWatch:
		var m stream.Watch
		m.Read(in)
		return fmt.Sprintf("watch %s %v", m.Space, m.Cell) + when(!m.On, "off")
	case stream.OpFollow:
		id := stream.ReadID(in)
		return fmt.Sprintf("follow %d", id) + when(!in.Bool(), "off")
	case stream.OpOnlookers:
		var m stream.Onlookers
		m.Read(in)
		return fmt.Sprintf("onlookers %s %v", m.Space, m.Points)
	case stream.OpAsk:
		var m stream.Ask
		m.Read(in)
		return fmt.Sprintf("ask %d %s", m.Number, m.Key)
	default:
		in.Fail(fmt.Errorf("unknown record %d", op))
		return ""
	}
}

func describeInput(in *wire.Reader) string {
	var m stream.Input
	m.Read(in)
	var frame stream.Frame
	inner := wire.NewReader(m.Message)
	frame.Read(&inner, len(Schema().Kinds))
	line := fmt.Sprintf("input %d to %d %q", m.Number, m.ID, Text(frame.Message))
	return line + when(len(frame.Action) > 0, "action=%q", Text(frame.Action)) + when(m.Resent, "resent")
}
