package ability_test

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"testing"

	"pgregory.net/rapid"

	"github.com/throng/throng"
	"github.com/throng/throng/ability"
	"github.com/throng/throng/geom"
)

func ExampleCodec() {
	var codec ability.Codec
	data, _ := codec.Append(nil, ability.Learned{Caster: 40, Ability: 7, Template: 2, Events: []uint32{ability.EventID("burn")}})
	message, rest, err := codec.Parse(data)
	fmt.Printf("%d bytes: %+v %v %v\n", len(data), message, rest, err)
	// Output: 10 bytes: {Caster:40 Ability:7 Template:2 Events:[1375277208]} [] <nil>
}

func anyCast(t *rapid.T) ability.Cast {
	vector := func(size float64) throng.Vec3 {
		n := rapid.Float64Range(-size, size)
		return throng.Vec3{X: n.Draw(t, "x"), Y: n.Draw(t, "y"), Z: n.Draw(t, "z")}
	}
	size := rapid.SampledFrom([]float64{1, 131.1, 1049, 2e7}).Draw(t, "size")
	way := vector(1)
	if way.Length() < 1e-3 {
		way.Y = -1
	}
	ids := rapid.OneOf(rapid.Uint64(), rapid.Uint64Range(0, 99))
	c := ability.Cast{
		Caster: throng.ID(ids.Draw(t, "caster")), Target: throng.ID(ids.Draw(t, "target")), Ability: rapid.Uint64().Draw(t, "ability"),
		Seed: rapid.Int32().Draw(t, "seed"), Mode: ability.Mode(rapid.IntRange(0, 6).Draw(t, "mode")), Requested: rapid.Bool().Draw(t, "requested"),
		ServerTick: rapid.Int64().Draw(t, "tick"), Origin: vector(size), Position: vector(size), Direction: way.Unit(),
		Rotation: geom.AxisAngle(way, rapid.Float64Range(-7, 7).Draw(t, "angle")),
	}
	c.SpawnTick = rapid.OneOf(rapid.Int64(), rapid.Just[int64](0), rapid.Map(rapid.Int64Range(-130, 130), func(d int64) int64 { return c.ServerTick + d })).Draw(t, "spawn")
	return c
}

func TestACastComesBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var codec ability.Codec
		sent := anyCast(t)
		data, err := codec.Append(nil, sent)
		message, rest, parseErr := codec.Parse(append(data, 9))
		got, _ := message.(ability.Cast)
		if err != nil || parseErr != nil || len(rest) != 1 || got != sent.Rounded() {
			t.Fatalf("got %+v, %v, %v and %v", got, rest, err, parseErr)
		}
		want := sent
		want.Origin = (throng.Vec3{})
		want.Direction = (throng.Vec3{})
		if sent.Mode == ability.Camera {
			want.Origin = sent.Origin
			want.Direction = sent.Direction
			want.Position = throng.Vec3{}
			want.Rotation = geom.Identity()
		}
		turn := got.Rotation.Inverse().Mul(want.Rotation)
		if degrees := max(got.Direction.Distance(want.Direction), 2*throng.Vec3{X: turn.X, Y: turn.Y, Z: turn.Z}.Length()) * 180 / math.Pi; degrees > 0.02 ||
			got.Origin.Distance(want.Origin)+got.Position.Distance(want.Position) > 0.001 {
			t.Fatalf("got %+v", got)
		}
		want.Origin = got.Origin
		want.Direction = got.Direction
		want.Position = got.Position
		want.Rotation = got.Rotation
		if got != want {
			t.Fatalf("got %+v", got)
		}
		for cut := range data {
			if m, rest, err := codec.Parse(data[:cut]); err == nil || m != nil || rest != nil {
				t.Fatalf("%d of %d bytes gave %v", cut, len(data), m)
			}
		}
	})
}

func TestAChannelComesBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c := anyCast(t)
		c.Caster = c.Caster | 1
		c.ServerTick = rapid.Int64Range(0, 1<<50).Draw(t, "tick")
		writer := ability.Codec{Caster: c.Caster}
		reader := ability.Codec{Caster: c.Caster, Near: c.ServerTick + 30_000}
		for range 20 {
			data, err := writer.Append(nil, c)
			if got, _, parseErr := reader.Parse(data); got != ability.Message(c.Rounded()) {
				t.Fatalf("got %+v, %v and %v for %+v", got, err, parseErr, c.Rounded())
			}
			step := throng.Vec3{X: rapid.SampledFrom([]float64{0, 0.08, -0.3, 500}).Draw(t, "step")}
			c.Origin = c.Origin.Add(step)
			c.Position = c.Position.Add(step)
			c.Rotation = geom.FromYaw(step.X).Mul(c.Rotation)
			c.Seed = c.Seed*1664525 + 1013904223
			c.ServerTick = c.ServerTick + rapid.Int64Range(0, 9).Draw(t, "gap")
		}
	})
}

func TestLearnedEvents(t *testing.T) {
	var codec ability.Codec
	for _, events := range [][]uint32{nil, {}, make([]uint32, 64)} {
		data, err := codec.Append(nil, ability.Learned{Ability: 1, Events: events})
		if m, _, _ := codec.Parse(data); err != nil || len(m.(ability.Learned).Events) != len(events) {
			t.Errorf("%d events: got %v and %v", len(events), m, err)
		}
	}
	if data, err := codec.Append(nil, ability.Learned{Events: make([]uint32, 65)}); !errors.Is(err, ability.ErrTooManyEvents) || data != nil {
		t.Errorf("writing 65: got %v and %v", data, err)
	}
	if _, err := codec.Append(nil, ability.Cast{Position: throng.Vec3{X: math.NaN()}}); err == nil {
		t.Error("a NaN was written")
	}

	forged, _ := codec.Append(nil, ability.Learned{Ability: 1})
	forged[len(forged)-1] = 200
	next := ability.Learned{Caster: 5, Ability: 2, Events: []uint32{7}}
	forged, _ = codec.Append(append(forged, make([]byte, 800)...), next)
	m, rest, err := codec.Parse(forged)
	if after, _, _ := codec.Parse(rest); m != nil || !errors.Is(err, ability.ErrTooManyEvents) || !reflect.DeepEqual(after, next) {
		t.Errorf("reading 200: got %v and %v, and then %v", m, err, after)
	}
	if allocs := testing.AllocsPerRun(5, func() { _, _, _ = codec.Parse(forged) }); allocs != 0 {
		t.Errorf("%v allocations", allocs)
	}
}

func FuzzParse(f *testing.F) {
	data, _ := (&ability.Codec{Caster: 1}).Append(nil, ability.Cast{Target: 1 << 50})
	f.Add(append(data, 7, 0xff, 0xff, 0xff))
	f.Fuzz(func(t *testing.T, data []byte) {
		for codec := (ability.Codec{Caster: 1}); len(data) > 0; {
			var m ability.Message
			m, data, _ = codec.Parse(data)
			if c, is := m.(ability.Cast); is && (!c.Position.Add(c.Direction).Finite() || !c.Rotation.Finite()) {
				t.Errorf("got %+v", c)
			}
		}
	})
}
