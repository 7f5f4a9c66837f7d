package worker

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unsafe"

	"github.com/throng/throng/geom"
	"github.com/throng/throng/internal/game"
	"github.com/throng/throng/internal/pose"
	"github.com/throng/throng/internal/record"
	"github.com/throng/throng/internal/schema"
	"github.com/throng/throng/internal/store"
	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/internal/worker/peer"
)

// piece is a field of an entity, at any depth, that has a travels tag.
type piece struct {
	path    string
	travels string
}

// sample is for a piece that cannot be given just any value, or cannot be compared as it is.
type sample struct {
	// set gives the piece a value that a new entity would not have. view returns what must be the same after the journey.
	set  func(t *testing.T, s Stage)
	view func(e *Entity) any
}

func asItIs(*testing.T, Stage) {}

var samples = map[string]sample{
	"kind":  {set: asItIs, view: func(e *Entity) any { return e.kind.Name }},
	"id":    {set: asItIs},
	"owner": {set: asItIs},
	"own.space": {
		set:  func(_ *testing.T, s Stage) { s.Avatar.space = s.Home.grid.space(game.Nowhere) },
		view: func(e *Entity) any { return e.space.Name },
	},
	"own.life":    {set: func(_ *testing.T, s Stage) { s.Avatar.life = despawning }},
	"own.choices": {set: asItIs},
	"rare.history": {
		set:  asItIs,
		view: func(e *Entity) any { return slices.Clone(e.worker.past.since(e, e.update.Tick-3)) },
	},
	"rare.carry": {set: giveCarry, view: func(e *Entity) any { return e.rare.carry.Stored() }},
	"rare.outlived": {set: func(_ *testing.T, s Stage) {
		s.Avatar.rare.outlived = true
		s.Home.grid.space("").Era = store.Stamp{Tick: 1}
		s.Other.grid.space("").Era = store.Stamp{Tick: 1}
	}},
	"rare.timers.message": {set: asItIs},
	"rare.inputs.waiting": {set: func(_ *testing.T, s Stage) { s.Avatar.rare.inputs.push(new(stream.Frame).Append(nil)) }},
	// An entity makes good a lost change as it arrives, with a keyframe that has a number of its own.
	"rare.streams.lost": {view: func(e *Entity) any {
		if s := e.rare.streams[0]; s.lost {
			return s.number + 1
		}
		return e.rare.streams[0].number
	}},
	"rare.ownRare.State.Rotation": {set: func(_ *testing.T, s Stage) { s.Avatar.rare.Rotation = geom.FromYaw(1) }},
	"rare.ownRare.keyRequest.then": {set: func(_ *testing.T, s Stage) {
		s.Avatar.rare.Key = "wanted"
		s.Avatar.rare.keyRequest.then = s.Avatar.rare.timers[0].message
	}},
}

// giveCarry gives the avatar a field that only another build knows.
func giveCarry(t *testing.T, s Stage) {
	e := s.Avatar
	unknown := &schema.Type{Sort: schema.Struct, Fields: []schema.Field{{Name: "Later", Type: &schema.Type{Sort: schema.Bool}}}}
	carried := record.Carried{Type: schema.AppendType(nil, unknown), Data: []byte{1}}
	reading, err := s.Home.builds.Reader().Fields(record.Value{Layout: e.kind.Form.Hash(), Data: e.appendCarried(nil)}, carried)
	if err != nil || reading.Carry == nil {
		t.Fatalf("the field is not carried: %v", err)
	}
	e.rare.carry = reading.Carry
}

// equip gives the avatar the optional parts that hold pieces, and has it choose its own options.
func equip(e *Entity) {
	e.choices = record.ChoseInterval | record.ChosePriority | record.ChoseSleep
	e.rare.ride = &ride{mount: 99, frame: pose.Frame{Yaw: 1}}
	e.faltered = true
}

func TestEachPieceOfAnEntityTravelsAsItsTagSays(t *testing.T) {
	pieces := piecesOf(t, reflect.TypeFor[Entity](), "", "")
	for _, p := range pieces {
		if p.travels != "no" {
			t.Run("handover/"+p.path, func(t *testing.T) { mustSurvive(t, p, handOver) })
		}
		if p.travels == "saved" {
			t.Run("save/"+p.path, func(t *testing.T) { mustSurvive(t, p, saveAndRestore) })
		}
		if p.travels == "saved" && !strings.HasPrefix(p.path, "rare.") {
			t.Run("plain save/"+p.path, func(t *testing.T) { mustSurvive(t, p, saveWithoutRare) })
		}
	}
	for path := range samples {
		if !slices.ContainsFunc(pieces, func(p piece) bool { return p.path == path }) {
			t.Errorf("there is a sample for %s, which an entity does not have", path)
		}
	}
}

func TestAPieceThatIsNotCarriedIsSeenToBeLost(t *testing.T) {
	if sent, arrived := travel(t, piece{path: "rare.evictedFrom"}, handOver); sent == arrived {
		t.Errorf("%s has come through a handover that does not carry it", sent)
	}
	if sent, arrived := travel(t, piece{path: "lastRun"}, saveAndRestore); sent == arrived {
		t.Errorf("%s has come through a save that does not carry it", sent)
	}
}

func mustSurvive(t *testing.T, p piece, journey func(*testing.T, Stage) *Entity) {
	if sent, arrived := travel(t, p, journey); sent != arrived {
		t.Errorf("it left as %s, and arrived as %s. A saved field goes in recorder.go, and a handed one in handovers.go.", sent, arrived)
	}
}

// travel changes one piece of the avatar, and returns that piece before and after a journey.
func travel(t *testing.T, p piece, journey func(*testing.T, Stage) *Entity) (sent, arrived string) {
	s := NewStage(t)
	equip(s.Avatar)
	special := samples[p.path]
	if special.set != nil {
		special.set(t, s)
	} else {
		change(t, fieldAt(s.Avatar, p.path))
	}
	view := func(e *Entity) string {
		if special.view != nil {
			return fmt.Sprintf("%+v", special.view(e))
		}
		return fmt.Sprintf("%+v", fieldAt(e, p.path))
	}
	sent = view(s.Avatar)

	s.Other.clock.Advance(s.Home.clock.Tick+1, s.Home.clock.UTC.Add(s.Home.clock.Settings.Duration(1)))
	return sent, view(journey(t, s))
}

func handOver(t *testing.T, s Stage) *Entity {
	link := s.Home.mesh.Peer(s.Other.ID())
	link.Out = nil
	s.Home.handovers.depart(s.Avatar, link)
	var records peer.Reader
	for r := wire.NewReader(link.Out); r.Len() > 0; {
		if m, ok := records.Read(&r).(peer.Handover); ok {
			s.Other.handovers.takeHandover(s.Other.mesh.Peer(s.Home.ID()), m)
		}
	}
	arrivals, err := s.Other.handovers.installArrivals()
	if err != nil || len(arrivals) != 1 {
		t.Fatalf("%d entities have arrived: %v", len(arrivals), err)
	}
	return arrivals[0].entity
}

func saveAndRestore(t *testing.T, s Stage) *Entity {
	saved, err := record.ParseEntity(s.Home.recorder.appendEntity(nil, s.Avatar))
	if err != nil {
		t.Fatal(err)
	}
	e, err := s.Other.recorder.readStored(s.Avatar.id, &saved)
	if err != nil {
		t.Fatal(err)
	}
	return e
}

// saveWithoutRare takes the recorder's short cut for an entity that has no rare part.
func saveWithoutRare(t *testing.T, s Stage) *Entity {
	s.Avatar.rare = nil
	return saveAndRestore(t, s)
}

// piecesOf lists the pieces of a struct. The fields of record.State have no tags, and travel as the whole does.
func piecesOf(t *testing.T, of reflect.Type, prefix, inherited string) (pieces []piece) {
	for f := range of.Fields() {
		path := prefix + f.Name
		travels := f.Tag.Get("travels")
		if travels == "" {
			travels = inherited
		}
		inner := structIn(f.Type)
		switch {
		case travels != "no" && inner == reflect.TypeFor[record.State]():
			pieces = append(pieces, piecesOf(t, inner, path+".", travels)...)
		case travels != "no" && inner != nil && hasTags(inner):
			pieces = append(pieces, piecesOf(t, inner, path+".", "")...)
		case travels == "saved" || travels == "handed" || travels == "no":
			pieces = append(pieces, piece{path: path, travels: travels})
		default:
			t.Errorf("Entity.%s needs a travels tag of saved, handed or no; see the top of entity.go", path)
		}
	}
	return pieces
}

// structIn returns the struct that a type is, points to or lists, or nil.
func structIn(t reflect.Type) reflect.Type {
	for t.Kind() == reflect.Pointer || t.Kind() == reflect.Slice {
		t = t.Elem()
	}
	if t.Kind() != reflect.Struct {
		return nil
	}
	return t
}

func hasTags(t reflect.Type) bool {
	for f := range t.Fields() {
		if f.Tag.Get("travels") != "" {
			return true
		}
	}
	return false
}

// fieldAt follows a path from an entity, into the first element of any list. The result is not valid if the path ends early.
func fieldAt(e *Entity, path string) reflect.Value {
	v := reflect.ValueOf(e)
	for name := range strings.SplitSeq(path, ".") {
		for v.Kind() == reflect.Pointer || v.Kind() == reflect.Slice {
			switch {
			case v.IsNil():
				return reflect.Value{}
			case v.Kind() == reflect.Slice:
				v = v.Index(0)
			default:
				v = v.Elem()
			}
		}
		v = writable(v.FieldByName(name))
	}
	return v
}

func writable(v reflect.Value) reflect.Value {
	return reflect.NewAt(v.Type(), unsafe.Pointer(v.UnsafeAddr())).Elem()
}

// change gives each part of a value another value, which is not zero.
func change(t *testing.T, v reflect.Value) {
	switch {
	case v.Kind() == reflect.Bool:
		v.SetBool(true)
	case v.CanInt():
		v.SetInt(max(1, v.Int()+1))
	case v.CanUint():
		v.SetUint(v.Uint() + 1)
	case v.CanFloat():
		v.SetFloat(v.Float() + 0.5)
	case v.Kind() == reflect.String:
		v.SetString(v.String() + "x")
	case v.Kind() == reflect.Struct:
		for _, f := range v.Fields() {
			change(t, writable(f))
		}
	case v.Kind() == reflect.Array:
		for i := range v.Len() {
			change(t, v.Index(i))
		}
	case v.Kind() == reflect.Slice:
		v.Set(reflect.Append(v, reflect.Zero(v.Type().Elem())))
		change(t, v.Index(v.Len()-1))
	default:
		t.Fatalf("a %v cannot be filled in here, so add this field to samples", v.Kind())
	}
}
