package peer

import (
	"bytes"
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/throng/throng/internal/lab/fill"
	"github.com/throng/throng/internal/pose"
	"github.com/throng/throng/internal/wire"
)

// records has every record under its op. Workers of two builds share a stream during a deploy, so a row's number never changes.
var records = map[byte]Record{
	1:  &Tick{},
	2:  Handover{},
	3:  Accepted{},
	4:  &Ghost{},
	5:  Unghost{},
	6:  Want{},
	7:  Round{},
	8:  RoundAnswer{},
	9:  PleaseEcho{},
	10: Echo{},
	11: Calls{},
	12: CallsAnswer{},
	13: CallsGiven{},
	14: Recall{},
	15: Recalled{},
	16: Where{},
	17: Found{},
	18: Borrow{},
	19: CannotLend{},
	20: Restore{},
	21: Segment{},
	22: Written{},
	23: Space{},
	24: Loaded{},
	25: Recovered{},
	26: Orphan{},
	27: Roster{},
	28: Presence{},
	29: Farewell{},
	30: AskClear{},
	31: Clear{},
	32: Open{},
	33: Retired{},
	34: Invite{},
	35: NotHere{},
}

func typeOf(m Record) reflect.Type { return reflect.Indirect(reflect.ValueOf(m)).Type() }

// samplesLike returns records with every field set, as pointers or as values, whichever the model is.
func samplesLike(model Record) (samples []Record) {
	for _, sample := range fill.Samples(typeOf(model)) {
		makeValid(sample)
		if reflect.TypeOf(model).Kind() != reflect.Pointer {
			sample = reflect.ValueOf(sample).Elem().Interface()
		}
		samples = append(samples, sample.(Record))
	}
	return samples
}

// makeValid mends the few fields that cannot hold just any value.
func makeValid(sample any) {
	switch m := sample.(type) {
	case *Ghost:
		m.Has = ^GhostParts(0)
		makePosesValid(m.Past)
	case *Segment:
		m.Segment.Log = m.Segment.Changes[0].Record.Append(nil)
		m.Segment.Changes[0].Op = 1
		m.Segment.Changes[1].Op = 2
	case *Orphan:
		m.Join.ResumeOnly = false // that stays on the gateway
	}
}

var validPose = pose.Pose{Position: [3]int32{1, -2, 3}, Velocity: [3]int32{4, 5, -6}, Yaw: 7, Rotation: [4]int32{8, 9, 10, 11}, Jumps: 1}

func makePosesValid(past []pose.Update) {
	for i := range past {
		past[i].Pose = validPose
		past[i].Position[0] += int32(i)
	}
}

// forEachSample runs a subtest for each type of record.
func forEachSample(t *testing.T, test func(t *testing.T, op byte, sent Record)) {
	for op, model := range records {
		t.Run(typeOf(model).Name(), func(t *testing.T) {
			for _, sent := range samplesLike(model) {
				test(t, op, sent)
			}
		})
	}
}

// read parses bytes that should be exactly one record.
func read(data []byte) (Record, error) {
	r := wire.NewReader(data)
	m := new(Reader).Read(&r)
	return m, r.End()
}

// declared returns the ops in the package's source, and the types there that have an Append method.
func declared(t *testing.T) (ops, types []string) {
	paths, _ := filepath.Glob("*.go") // the pattern is sound
	for _, path := range paths {
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, 0)
		if err != nil {
			t.Fatal(err)
		}
		for node := range ast.Preorder(file) {
			if value, ok := node.(*ast.ValueSpec); ok && strings.HasPrefix(value.Names[0].Name, "op") {
				ops = append(ops, value.Names[0].Name)
			}
			if method, ok := node.(*ast.FuncDecl); ok && method.Recv != nil && method.Name.Name == "Append" {
				receiver := method.Recv.List[0].Type
				if pointer, ok := receiver.(*ast.StarExpr); ok {
					receiver = pointer.X
				}
				types = append(types, receiver.(*ast.Ident).Name)
			}
		}
	}
	return ops, types
}

func TestEveryOpAndEveryRecordHasARow(t *testing.T) {
	tested := []string{"Unsaved"} // it is a part of a Handover, and has tests of its own
	for _, m := range records {
		tested = append(tested, typeOf(m).Name())
	}
	ops, types := declared(t)
	if len(ops) != len(records) {
		t.Errorf("there are %d ops, and records has %d rows", len(ops), len(records))
	}
	for _, name := range types {
		if !slices.Contains(tested, name) {
			t.Errorf("%s has no row in records", name)
		}
	}
}

func TestOpsKeepTheirNumbers(t *testing.T) {
	forEachSample(t, func(t *testing.T, op byte, sent Record) {
		if got := sent.Append(nil)[0]; got != op {
			t.Fatalf("the op is %d, and other builds know it as %d", got, op)
		}
	})
}

func TestEveryFieldOfEveryRecordArrives(t *testing.T) {
	forEachSample(t, func(t *testing.T, _ byte, sent Record) {
		const earlier = "earlier records"
		data, kept := bytes.CutPrefix(sent.Append([]byte(earlier)), []byte(earlier))
		if !kept {
			t.Fatal("Append changed the records before its own")
		}
		got, err := read(data)
		if err != nil || !reflect.DeepEqual(got, sent) {
			t.Fatalf("sent %+v\n got %+v, %v", sent, got, err)
		}
	})
}

func TestARecordThatIsCutShortFailsTheReader(t *testing.T) {
	forEachSample(t, func(t *testing.T, _ byte, sent Record) {
		data := sent.Append(nil)
		for length := range data {
			r := wire.NewReader(data[:length])
			new(Reader).Read(&r)
			if r.Err() == nil {
				t.Fatalf("%d of %d bytes were read as a record", length, len(data))
			}
		}
	})
}

func TestDamageWithinAHandoverFailsTheReader(t *testing.T) {
	if _, err := read(wire.AppendBlob([]byte{opHandover}, []byte{1})); err == nil {
		t.Error("a handover with half an id was read")
	}
}

func TestAnUnknownOpFailsTheReader(t *testing.T) {
	for op := range 256 {
		if records[byte(op)] != nil {
			continue
		}
		if m, err := read([]byte{byte(op)}); m != nil || err == nil {
			t.Errorf("op %d gave %v, %v", op, m, err)
		}
	}
}

// The worker acts on these records after the stream's memory has been used again.
func TestRecordsThatAreKeptDoNotShareTheStreamsMemory(t *testing.T) {
	for _, model := range []Record{Handover{}, Restore{}, Segment{}} {
		sent := samplesLike(model)[0]
		data := sent.Append(nil)
		got, _ := read(data)
		clear(data)
		if !reflect.DeepEqual(got, sent) {
			t.Errorf("a %T changed with the stream", sent)
		}
	}
}

func TestAGhostCarriesOnlyThePartsThatItHas(t *testing.T) {
	full := samplesLike(&Ghost{})[0].(*Ghost)
	for part, add := range map[GhostParts]func(*Ghost){
		GhostAsleep:   func(*Ghost) {},
		GhostFields:   func(g *Ghost) { g.Fields = full.Fields },
		GhostWhole:    func(g *Ghost) { g.Origin = full.Origin },
		GhostPast:     func(g *Ghost) { g.Past = full.Past },
		GhostRotation: func(g *Ghost) { g.Rotation = full.Rotation },
		GhostCarried:  func(g *Ghost) { g.Carried = full.Carried },
	} {
		full.Has = part
		want := &Ghost{ID: full.ID, Has: part, Position: full.Position, Yaw: full.Yaw, Velocity: full.Velocity}
		add(want)
		if got, err := read(full.Append(nil)); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("part %#b gave %+v, %v; want %+v", part, got, err, want)
		}
	}
}

func TestReadingASteadyTickAllocatesNothing(t *testing.T) {
	ghost := samplesLike(&Ghost{})[0].(*Ghost)
	ghost.Has &^= GhostWhole // only a new ghost has that
	data := ghost.Append(Tick{Tick: 1000}.Append(nil))

	var p Reader
	var r wire.Reader
	allocs := testing.AllocsPerRun(100, func() {
		r = wire.NewReader(data)
		p.Read(&r)
		p.Read(&r)
	})
	if err := r.End(); err != nil || allocs != 0 {
		t.Errorf("%v allocations, %v", allocs, err)
	}
	if len(p.ghost.Past) != len(ghost.Past) {
		t.Errorf("the reader's ghost has gathered %d past poses", len(p.ghost.Past))
	}
}

func FuzzReadNeverPanics(f *testing.F) {
	for _, model := range records {
		f.Add(samplesLike(model)[0].Append(nil))
	}
	f.Fuzz(func(_ *testing.T, data []byte) { _, _ = read(data) })
}
