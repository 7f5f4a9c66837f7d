package client

import (
	"slices"

	"github.com/throng/throng"
	"github.com/throng/throng/geom"
	"github.com/throng/throng/internal/pose"
	"github.com/throng/throng/internal/protocol"
	"github.com/throng/throng/internal/wire"
)

// readCorrection reads the server's exact state after one input, and corrects the prediction if that input is still known.
func (c *Client) readCorrection(r *wire.Reader) {
	m := protocol.Correction{ID: r.EntityID()}
	p := c.prediction
	if p == nil || p.avatar == nil || p.avatar.id != throng.ID(m.ID) {
		r.Rest()
		return
	}
	m.Read(r)
	if r.Err() != nil {
		return
	}
	number := wire.Nearest(uint64(m.Number), 16, int64(p.historyStart))
	index := int(number - int64(p.historyStart))
	inHistory := index >= 0 && index < len(p.history)
	sameFrame := pose.FrameOf(m.Jumps) == pose.FrameOf(p.avatar.track.Latest().Jumps)
	if inHistory && sameFrame && m.Mask == p.mask {
		c.stats.Corrections++
		p.correct(&m, index)
	}
}

// correct takes the server's state after the input at an index of the history, and runs the later inputs again.
func (p *prediction) correct(m *protocol.Correction, index int) {
	drawnBefore := p.pose().Position
	predictedBefore := p.body.Position()
	fields := wire.NewReader(m.Fields)
	for _, f := range p.bound {
		f.codec.Read(&fields, p.fields.FieldByIndex(f.index))
	}
	p.body.exact = m.Body
	p.previous = p.body
	p.history = slices.Delete(p.history, 0, index+1)
	p.historyStart += protocol.InputNumber(index + 1)
	for i := range p.history {
		p.run(&p.history[i])
	}
	// One misprediction brings several corrections. Those after the first change nothing, and must not prolong the smoothing.
	teleported := m.Jumps != p.jumps
	if p.body.Position() != predictedBefore || teleported {
		p.offset = geom.Vec3{}
		p.correctedAt = p.client.now
		if !teleported {
			p.offset = drawnBefore.Sub(p.pose().Position)
		}
	}
	p.jumps = m.Jumps
}
