package client

// These give the conformance traces the whole numbers that the public API turns into metres.

func (c *Client) ClockTime() int64 { return int64(c.clock.time()) }

func (e *Entity) DrawnNumbers() []int64 {
	d := e.track.Drawn()
	all := append(d.Position[:], d.Yaw, int64(d.Jumps), int64(e.track.Gap()), int64(e.track.Sight().Time))
	if e.kind.Rotation == "whole" {
		all = append(all, d.Rotation[:]...)
	}
	return all
}

func (e *Entity) FieldBytes(yield func(string, []byte) bool) {
	for i := range e.fields {
		if e.gets(i) && !yield(e.kind.Fields[i].Name, e.field(i)) {
			return
		}
	}
}

func (p Payload) Bytes() []byte { return p.data }
