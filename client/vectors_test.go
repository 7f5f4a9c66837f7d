package client_test

import (
	"encoding/hex"
	"encoding/json"
	"fmt"
	"math"
	"reflect"
	"testing"
	"time"

	"github.com/throng/throng"
	"github.com/throng/throng/ability"
	"github.com/throng/throng/geom"
	"github.com/throng/throng/internal/pose"
	"github.com/throng/throng/internal/protocol"
	"github.com/throng/throng/internal/schema"
)

type object = map[string]any

func valueVectors(t *testing.T) (all []object) {
	var ranks throng.Map[int16, string]
	ranks.Set(5, "b")
	ranks.Set(-300, "a")
	var names throng.Map[string, bool]
	names.Set("😀", true)
	names.Set("\uFF5E", false)
	for _, c := range []struct {
		value any
		text  string
	}{
		{true, "true"}, {int8(-128), "-128"}, {uint32(math.MaxUint32), "4294967295"}, {int64(math.MinInt64), "-9223372036854775808"}, {1 << 40, "1099511627776"},
		{uint64(math.MaxUint64), "18446744073709551615"}, {float32(0.15625), "0.15625"}, {-1e-3, "-0.001"}, {"<b>é😀", "<b>é😀"}, {[]byte{0, 255}, "[0 255]"},
		{time.UnixMilli(1798201036064).UTC(), "2026-12-25T12:17:16.064Z"}, {[2]uint8{1, 200}, "[1 200]"}, {[]string{"", "x"}, "[ x]"},
		{throng.Vec3{X: 1, Z: -2.5}, "{X:1 Y:0 Z:-2.5}"}, {ranks, "{-300:a 5:b}"}, {names, "{\uFF5E:false 😀:true}"},
	} {
		codec, err := schema.For(reflect.TypeOf(c.value))
		must(t, err)
		all = append(all, object{"bytes": hex.EncodeToString(codec.Append(nil, reflect.ValueOf(c.value))), "type": codec.Type, "text": c.text})
	}
	return all
}

func inputVectors() (all []object) {
	const view = 1<<40 + 77
	sighting := protocol.Sighting{Slot: 300, Sight: pose.Sight{Time: view - 700, From: view>>8 - 4, To: view>>8 - 1, Offset: [4]int64{-5, 0, 9000, 1}}}
	carried := protocol.Sighting{Slot: 1, Sight: pose.Sight{Time: view, From: view>>8 + 2, To: view>>8 + 2, Span: -435}}
	inputs := []protocol.Input{
		{HasView: true, View: view - 250, Message: []byte{0, 1}},
		{HasView: true, View: view, Message: []byte{0, 1}, Action: []byte{1, 9}, Sightings: []protocol.Sighting{sighting, carried}, Predicted: true, Check: 0xbeef, Mask: 1<<63 | 4},
		{HasView: true, View: view + 256, Predicted: true, Check: 1, Mask: 1<<63 | 4},
	}
	for skip := range inputs {
		var described []object
		for _, in := range inputs[skip:] {
			o := object{"view": in.View, "message": hex.EncodeToString(in.Message), "action": hex.EncodeToString(in.Action), "mask": fmt.Sprint(in.Mask), "sightings": []object{}}
			if in.Predicted {
				o["check"] = in.Check
			}
			for _, s := range in.Sightings {
				o["sightings"] = append(o["sightings"].([]object), object{"slot": s.Slot, "time": s.Time, "a": s.From, "b": s.To, "span": s.Span, "offset": s.Offset})
			}
			described = append(described, o)
		}
		all = append(all, object{"bytes": hex.EncodeToString(protocol.AppendInputs(nil, protocol.InputNumber(65535+skip), inputs[skip:])), "first": 65535 + skip, "inputs": described})
	}
	return all
}

func checkVectors() (all []object) {
	body := protocol.Body{Position: throng.Vec3{X: -0.00048828125, Y: 3e6, Z: -12.345}, Yaw: -3.1, Rotation: throng.Quat{X: 0.5, Y: -0.5, Z: 0.1, W: 0.7}}
	for i, rotation := range []string{"none", "yaw", "whole"} {
		fields := []byte{1, 2, 250}[:i]
		q := body.Rotation
		all = append(all, object{
			"bytes": hex.EncodeToString(fields), "kind_rotation": rotation, "number": 40_000 + i, "position": []float64{body.Position.X, body.Position.Y, body.Position.Z},
			"yaw": body.Yaw, "rotation": []float64{q.X, q.Y, q.Z, q.W}, "check": protocol.Check(&schema.Kind{Rotation: rotation}, uint16(40_000+i), &body, fields),
		})
	}
	return all
}

func abilityVectors(t *testing.T) (all []object) {
	const caster, tick = 3<<40 | 40, 1<<33 + 5
	base := ability.Cast{Caster: caster, Ability: 8842001337, Seed: -1713468379, ServerTick: tick, SpawnTick: tick - 6, Rotation: geom.Identity()}
	runs := [][]ability.Message{{
		ability.NextSeed{Seed: -5}, ability.Learned{Ability: math.MaxUint64, Template: 300, Events: []uint32{1, math.MaxUint32}}, ability.Learned{Ability: 2}, ability.Forgot{Ability: 2},
	}}
	for mode := range ability.SpawnerWithCameraRotation + 1 {
		c := base
		n := float64(mode)
		c.Mode = mode
		c.Requested = mode%2 == 0
		c.Target = []throng.ID{0, 3<<40 | 77, 9<<40 | 1}[mode%3]
		if mode == ability.Forward {
			c.SpawnTick = 0
		}
		var run []ability.Message
		for i := range 4 {
			step := float64(i * i)
			c.Position = throng.Vec3{X: -200*n + step/8, Y: 1.5, Z: 90 - step/16}
			c.Rotation = geom.AxisAngle(throng.Vec3{X: 1, Y: n - 2, Z: 3 - n}, n+step/64)
			c.Origin = c.Position
			c.Direction = throng.Vec3{X: -1, Y: 0.5 - step/4, Z: 0.25}
			run = append(run, c)
			c.Seed = c.Seed*1664525 + 1013904223
			c.ServerTick = c.ServerTick + int64(i+1)
			c.SpawnTick = c.SpawnTick + 1
		}
		runs = append(runs, run)
	}
	micro := func(numbers ...float64) []float64 {
		for i := range numbers {
			numbers[i] = math.Round(numbers[i]*1e6)/1e6 + 0
		}
		return numbers
	}
	for _, run := range runs {
		var data []byte
		var messages []object
		codec := ability.Codec{Caster: caster}
		for _, message := range run {
			var err error
			data, err = codec.Append(data, message)
			switch must(t, err); m := message.(type) {
			case ability.NextSeed:
				messages = append(messages, object{"sort": "seed", "seed": m.Seed})
			case ability.Learned:
				messages = append(messages, object{"sort": "learned", "ability": fmt.Sprint(m.Ability), "template": m.Template, "events": append([]uint32{}, m.Events...)})
			case ability.Forgot:
				messages = append(messages, object{"sort": "forgot", "ability": fmt.Sprint(m.Ability)})
			case ability.Cast:
				c := m.Rounded()
				place := c.Position.Add(c.Origin)
				way := micro(c.Rotation.X, c.Rotation.Y, c.Rotation.Z, c.Rotation.W)
				if c.Mode == ability.Camera {
					way = micro(c.Direction.X, c.Direction.Y, c.Direction.Z)
				}
				messages = append(messages, object{
					"sort": "cast", "ability": fmt.Sprint(c.Ability), "seed": c.Seed, "mode": c.Mode, "requested": c.Requested, "target": fmt.Sprint(c.Target),
					"server_tick": c.ServerTick, "spawn_tick": c.SpawnTick, "place": micro(place.X, place.Y, place.Z), "way": way,
				})
			}
		}
		all = append(all, object{"bytes": hex.EncodeToString(data), "caster": fmt.Sprint(uint64(caster)), "newest_tick": tick + 100, "messages": messages})
	}
	return all
}

func TestConformanceVectors(t *testing.T) {
	fresh := func() any {
		return object{
			"about":  "A cast's place and way (its direction or its rotation) are rounded to 6 places. A check's bytes are those of the predicted fields.",
			"values": valueVectors(t), "deltas": deltaVectors(t), "inputs": inputVectors(), "checks": checkVectors(), "abilities": abilityVectors(t),
		}
	}
	var got, want any
	text, err := json.Marshal(fresh())
	must(t, err)
	must(t, json.Unmarshal(text, &got))
	must(t, json.Unmarshal(golden(t, "vectors.json", fresh, `{"`), &want))
	if !reflect.DeepEqual(got, want) {
		t.Errorf("a format has changed: %s", text)
	}
}
