package store

import (
	"bytes"
	"math"
	"slices"

	"github.com/throng/throng/internal/wire"
)

// Segment is a stretch of one worker's history that must be saved whole: the records of the entities and calls that
// have affected each other, with every change to keys and spaces. It never changes once it is made.
//
// Any worker that has a segment may write it. The store applies each once, so a worker can save the causes of
// what it has been sent, without waiting for the worker that sent them.
type Segment struct {
	// Origin is the worker that made the segment. Its segments are numbered from 1, and whoever writes them keeps their order.
	Origin wire.Node
	Number uint64

	// Started says that the world's start hook has run.
	Started bool
	Log     []byte // Records
	Changes []Change
	Spaces  []Space
}

// Empty reports whether the segment would change nothing.
func (s *Segment) Empty() bool { return !s.Started && len(s.Log)+len(s.Changes)+len(s.Spaces) == 0 }

// Size returns about how many bytes the segment takes.
func (s *Segment) Size() int {
	const overhead = 64
	size := len(s.Log) + overhead*(1+len(s.Changes)+len(s.Spaces))
	for i := range s.Changes {
		size += len(s.Changes[i].Record.Data)
	}
	return size
}

// Append writes the segment, for another worker.
func (s *Segment) Append(b []byte) []byte {
	b = wire.AppendUvarints(b, uint64(s.Origin), s.Number)
	b = wire.AppendBool(b, s.Started)
	b = wire.AppendBlob(b, s.Log)
	b = wire.AppendUvarints(b, uint64(len(s.Changes)))
	for i := range s.Changes {
		c := &s.Changes[i]
		b = append(b, byte(c.Op))
		b = c.Key.Append(b)
		b = wire.AppendBlob(b, c.Name.Kind)
		b = wire.AppendBlob(b, c.Name.Text)
		b = c.Record.Append(b)
	}
	b = wire.AppendUvarints(b, uint64(len(s.Spaces)))
	for i := range s.Spaces {
		b = s.Spaces[i].Append(b)
	}
	return b
}

// ReadSegment reads what Append wrote. The segment shares no memory with the reader.
func ReadSegment(r *wire.Reader) *Segment {
	s := &Segment{}
	s.Origin = r.Node()
	s.Number = r.Uvarint()
	s.Started = r.Bool()
	s.Log = bytes.Clone(r.Blob())
	for range r.Items() {
		var c Change
		c.Op = Op(r.Below(int(opCount)))
		c.Key = ReadKey(r)
		c.Name.Kind = r.Text()
		c.Name.Text = r.Text()
		c.Record = ReadRecord(r)
		c.Record.Data = bytes.Clone(c.Record.Data)
		s.Changes = append(s.Changes, c)
	}
	for range r.Items() {
		s.Spaces = append(s.Spaces, ReadSpace(r))
	}
	// A broken record would spoil the whole row of the log that it is written in.
	records := wire.NewReader(s.Log)
	for records.Len() > 0 {
		ReadRecord(&records)
	}
	if err := records.Err(); err != nil {
		r.Fail(err)
	}
	return s
}

// applySegments applies the segments that the store has not had, and returns their records, for the log.
func (t *txn) applySegments(segments []*Segment) (log []byte) {
	applied := map[wire.Node]uint64{}
	var advanced []wire.Node
	for _, s := range segments {
		last, looked := applied[s.Origin]
		if !looked {
			last = t.lastSegment(s.Origin)
			applied[s.Origin] = last
		}
		if s.Number <= last {
			continue
		}
		if !slices.Contains(advanced, s.Origin) {
			advanced = append(advanced, s.Origin)
		}
		applied[s.Origin] = s.Number
		log = append(log, s.Log...)
		t.applySegment(s)
	}
	for _, origin := range advanced {
		t.putJSON(segmentsBucket, numberKey(uint64(origin)), applied[origin])
	}
	return log
}

// lastSegment returns the number of a worker's last segment that has been applied. Once a worker that is gone has been
// recovered, it has no row, and none of its segments counts any more.
func (t *txn) lastSegment(origin wire.Node) (last uint64) {
	if !t.getJSON(segmentsBucket, numberKey(uint64(origin)), &last) {
		return math.MaxUint64
	}
	return last
}

func (t *txn) applySegment(s *Segment) {
	t.world.Started = t.world.Started || s.Started
	// A closing deletes only what was put away before it, which each change's era tells.
	for _, space := range s.Spaces {
		t.setSpace(space)
	}
	for i := range s.Changes {
		t.change(s.Origin, &s.Changes[i])
	}
}
