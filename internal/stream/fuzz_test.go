package stream_test

import (
	"bytes"
	"testing"
	"time"

	"github.com/throng/throng/geom"
	"github.com/throng/throng/internal/lab/allocs"
	"github.com/throng/throng/internal/pose"
	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
)

const kinds = 3

// The values within records have no Op, and are given one here.
const (
	opFrame stream.Op = 200 + iota
	opStanding
)

func again[T any, P interface {
	*T
	Read(*wire.Reader)
	Append([]byte) []byte
}](r *wire.Reader) []byte {
	m := P(new(T))
	m.Read(r)
	return m.Append(nil)
}

func moveAgain(r *wire.Reader, op stream.Op) []byte {
	m := stream.Move{ID: stream.ReadID(r)}
	m.Read(r, op)
	return stream.AppendMove(nil, m.ID, m.Final, &m.Pose, &pose.Pose{})
}

// rewriters read each record after its Op, and write it again.
var rewriters = map[stream.Op]func(*wire.Reader) []byte{
	stream.OpTick: again[stream.Tick], stream.OpRate: again[stream.Rate], stream.OpField: again[stream.Field],
	stream.OpChunk: again[stream.Chunk], stream.OpEvent: again[stream.Event], stream.OpHanded: again[stream.Handed],
	stream.OpFocus: again[stream.Focus], stream.OpResult: again[stream.Result], stream.OpKick: again[stream.Kick],
	stream.OpAdvice: again[stream.Advice], stream.OpMoved: again[stream.Moved], stream.OpJoin: again[stream.Join],
	stream.OpLeave: again[stream.Leave], stream.OpMemo: again[stream.Memo], stream.OpInput: again[stream.Input],
	stream.OpCommand: again[stream.Command], stream.OpWatch: again[stream.Watch], stream.OpOnlookers: again[stream.Onlookers],
	stream.OpMove:     func(r *wire.Reader) []byte { return moveAgain(r, stream.OpMove) },
	stream.OpFlatMove: func(r *wire.Reader) []byte { return moveAgain(r, stream.OpFlatMove) },
	stream.OpSnapshot: func(r *wire.Reader) []byte {
		var m stream.Snapshot
		m.Read(r, kinds)
		return m.Append(nil)
	},
	opFrame: func(r *wire.Reader) []byte {
		var m stream.Frame
		m.Read(r, kinds)
		return m.Append([]byte{byte(opFrame)})
	},
	opStanding: func(r *wire.Reader) []byte { return append([]byte{byte(opStanding)}, again[stream.Standing](r)...) },
}

func seeds() [][]byte {
	const id, client = 1<<wire.CountBits | 7, 2<<wire.CountBits | 1
	data := []byte("data")
	points := []geom.Vec3{{X: 1, Z: -2}, {Y: 3}}
	flat := pose.Pose{Position: [3]int32{5, 0, -9}, Yaw: 300}
	whole := pose.Pose{Velocity: [3]int32{1, 2, 3}, Rotation: [4]int32{0, 0, 0, 2048}, Jumps: 1}
	rate := stream.Rate{ID: id, Priority: 2, UpdateInterval: 6}
	all := [][]byte{
		stream.AppendMove(nil, id, true, &flat, &pose.Pose{}), stream.AppendMove(nil, id, false, &whole, &pose.Pose{}),
		(&stream.Frame{Action: data, View: 99, Unheld: []wire.EntityID{id}, Sightings: []stream.Sighting{{ID: id, Kind: 2}}}).Append([]byte{byte(opFrame)}),
		(&stream.Standing{Party: 3, AbilityRange: 40, Attackers: [len(stream.Standing{}.Attackers)]uint64{id}}).Append([]byte{byte(opStanding)}),
	}
	for _, m := range []interface{ Append([]byte) []byte }{
		stream.Tick{Tick: 9, UTC: time.Unix(1e9, 0), Settled: 2}, rate,
		&stream.Snapshot{Rate: rate, Generation: 4, Kind: 1, Owner: client, Space: "cave", Update: pose.Update{Tick: 9, Pose: whole}, Fields: data},
		stream.Field{ID: id, Index: 1, Value: data}, stream.Chunk{ID: id, Number: 300, Keyframe: true, Data: data},
		stream.Event{ID: id, To: client, Message: data, Traits: data}, stream.Handed{ID: id, To: 3, Generation: 5, NextInput: 8},
		stream.Focus{Client: client, Points: points}, stream.Result{Client: client, Outcome: stream.Missed, Data: data},
		stream.Kick{Client: client, Reason: "why"}, stream.Advice{Client: client, Message: data}, stream.Moved{Client: client, Term: 2},
		stream.Join{Client: client, Tick: 9, Host: true}, stream.Leave{Client: client, Moved: true},
		&stream.Memo{Client: client, Avatar: id, Points: points}, stream.Input{ID: id, Number: 8, Message: data},
		stream.Command{Client: client, Target: id, First: true, Message: data}, stream.Watch{Cell: stream.Wide, On: true},
		stream.Onlookers{Space: "cave", Points: points},
	} {
		all = append(all, m.Append(nil))
	}
	return all
}

// rewrite returns a record as it is written once it has been read, or nil if it cannot be.
func rewrite(record []byte) []byte {
	r := wire.NewReader(record)
	if rewriter := rewriters[stream.Op(r.Byte())]; rewriter != nil {
		if written := rewriter(&r); r.Err() == nil {
			return written
		}
	}
	return nil
}

// Reading a record costs in proportion to its size, and what is read survives being written and read again.
func FuzzRecords(f *testing.F) {
	for _, seed := range seeds() {
		f.Add(seed)
		if !bytes.Equal(rewrite(seed), seed) {
			f.Errorf("%x is written again as %x", seed, rewrite(seed))
		}
	}
	// More points are promised than the bytes could hold.
	f.Add(wire.AppendBlob([]byte{byte(stream.OpOnlookers), 0}, make([]byte, 10_000)))
	f.Fuzz(func(t *testing.T, record []byte) {
		var once []byte
		allocs.Limit(t, 64<<10+40*len(record), func() { once = rewrite(record) })
		if once != nil && !bytes.Equal(rewrite(once), once) {
			t.Errorf("%x is written again as %x", once, rewrite(once))
		}
	})
}
