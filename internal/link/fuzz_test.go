package link

import (
	"bytes"
	"net"
	"testing"
	"time"

	"github.com/throng/throng"
	"github.com/throng/throng/internal/lab/allocs"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/internal/worker"
)

// Frames give their records whole or not at all, and acknowledge only what was sent.
func FuzzFrames(f *testing.F) {
	const sent = "what this end has sent"
	beat := &Beat{Tick: 9, UTC: time.Unix(1e9, 0)}
	two := appendFrame(appendFrame(nil, []byte("one"), 0, beat), []byte("two"), 4, beat)
	f.Add(two)
	f.Add(two[:len(two)-1])
	f.Add(appendFrame(two, nil, 99, beat))
	f.Add(append([]byte{0, 0, 0, 0x20}, two[4:]...)) // half a gigabyte is promised
	f.Fuzz(func(t *testing.T, data []byte) {
		l := &line{sent: uint64(len(sent))}
		p := &Pipe{line: l, out: []byte(sent)}
		allocs.Limit(t, 64<<10+16*len(data), func() { _ = p.read(l, bytes.NewReader(data)) })

		var want []byte
		var acked uint64
		for r := wire.NewReader(data); ; {
			size, taken, _ := r.Uint64(), r.Uint64(), r.Bytes(headerBytes-16)
			if r.Err() != nil || size > uint64(r.Len()) || taken < acked || taken > l.sent {
				break
			}
			want = append(want, r.Bytes(int(size))...)
			acked = taken
		}
		if got, _ := p.Take(); !bytes.Equal(got, want) || string(p.out) != sent[acked:] {
			t.Errorf("got %q with %q unacknowledged, want %q and %q", got, p.out, want, sent[acked:])
		}
	})
}

// tape is a connection that reads back what was written to it.
type tape struct {
	net.Conn
	data bytes.Buffer
}

func (t *tape) Read(b []byte) (int, error)  { return t.data.Read(b) }
func (t *tape) Write(b []byte) (int, error) { return t.data.Write(b) }
func (*tape) SetDeadline(time.Time) error   { return nil }

// A greeting that is read can be checked, and is the same when it is passed on.
func FuzzGreeting(f *testing.F) {
	port := &Port{world: "w", build: worker.DefinitionOf(smallGame()).Build()}
	port.build.Kinds = port.build.Kinds[:1]
	port.build.Fixed = map[string]string{"tick_rate": "60"}
	var sound tape
	if err := port.greet(&sound, &greeting{From: 2, To: 1, Tick: 9, Received: 5, Back: "back"}); err != nil {
		f.Fatal(err)
	}
	f.Add(sound.data.Bytes())
	f.Add([]byte("\xff\xff\xff\xff{}"))
	f.Fuzz(func(t *testing.T, data []byte) {
		var conn tape
		var g *greeting
		var err error
		conn.data.Write(data)
		allocs.Limit(t, 256<<10+200*len(data), func() { g, err = readGreeting(&conn) })
		if err != nil || port.check(g) != nil {
			if bytes.Equal(data, sound.data.Bytes()) {
				t.Fatal("a sound greeting is refused")
			}
			return
		}
		conn.data.Reset()
		if err := port.greet(&conn, g); err != nil {
			t.Fatal(err)
		}
		again, err := readGreeting(&conn)
		if err != nil {
			t.Fatal(err)
		}
		again.Build = g.Build
		if *again != *g {
			t.Errorf("got %+v, want %+v", again, g)
		}
	})
}

type Walker struct {
	throng.Entity
	Name  string                  `net:"all"`
	Items throng.Map[string, int] `net:"owner"`
	Path  []throng.Vec3
}

func smallGame() *throng.Game {
	game := throng.NewGame("small")
	throng.Register[Walker](game, throng.Kind{})
	throng.OnCommand(game, func(*Walker, *throng.Tick, throng.Vec3) error { return nil })
	return game
}
