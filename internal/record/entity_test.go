package record

import (
	"bytes"
	"math"
	"reflect"
	"testing"

	"github.com/throng/throng/internal/lab/fill"
	"github.com/throng/throng/internal/wire"
)

// entitySamples returns entities with every field set. It mends the few fields that cannot hold just any value.
func entitySamples() []*Entity {
	samples := fill.Of[Entity]()
	for _, e := range samples {
		e.Priority = 3
		e.Choices = allChoices
		e.Sleep = 1
		e.SettledSleep = 2
		// A call goes by an id or by a key, and never by both.
		e.Unanswered[0].Name = Name{}
		e.Unanswered[1].To = 0
		if !e.Leaving {
			e.LeavesIn = 0
		}
	}
	return samples
}

// plainEntity returns an entity with no extras and no fields, so that the last byte of its record is the extras' flags.
func plainEntity() *Entity {
	return &Entity{Fields: Value{Layout: 1, Data: []byte{}}, TickRate: 30, Interval: 1}
}

func checkRoundTrip(t *testing.T, stored *Entity) {
	t.Helper()
	got, err := ParseEntity(stored.Append(nil))
	if err != nil {
		t.Fatal(err)
	}
	checkSameFields(t, &got, stored)
}

func checkSameFields(t *testing.T, got, want *Entity) {
	t.Helper()
	for _, f := range reflect.VisibleFields(reflect.TypeFor[Entity]()) {
		gotField := reflect.ValueOf(*got).FieldByIndex(f.Index).Interface()
		wantField := reflect.ValueOf(*want).FieldByIndex(f.Index).Interface()
		if !f.Anonymous && !reflect.DeepEqual(gotField, wantField) {
			t.Fatalf("%s is %+v, want %+v", f.Name, gotField, wantField)
		}
	}
}

func TestEveryFieldOfAnEntityIsStored(t *testing.T) {
	checkRoundTrip(t, plainEntity())
	for _, e := range entitySamples() {
		checkRoundTrip(t, e)
	}
}

func TestEachFieldOfTheStateIsStoredWithoutTheOthers(t *testing.T) {
	if !new(State).IsZero() {
		t.Error("the empty state is not zero")
	}
	for field, value := range reflect.ValueOf(entitySamples()[0].State).Fields() {
		t.Run(field.Name, func(t *testing.T) {
			e := plainEntity()
			reflect.ValueOf(&e.State).Elem().FieldByIndex(field.Index).Set(value)
			checkRoundTrip(t, e)
			if e.IsZero() {
				t.Error("the state counts as zero")
			}
		})
	}
}

// Stored worlds depend on these flags, so a row never changes.
func TestEachExtraIsStoredUnderItsOwnFlag(t *testing.T) {
	full := entitySamples()[0]
	var tested uint64
	for name, c := range map[string]struct {
		flags uint64
		add   func(*Entity)
	}{
		"remainder":     {1 << 0, func(e *Entity) { e.Remainder = full.Remainder }},
		"key":           {1 << 1, func(e *Entity) { e.Key = full.Key }},
		"answers":       {1<<2 | 1<<7, func(e *Entity) { e.Answers = full.Answers }},
		"ride":          {1 << 3, func(e *Entity) { e.Ride = full.Ride }},
		"shelved":       {1 << 4, func(e *Entity) { e.Shelved = true }},
		"unborn":        {1 << 5, func(e *Entity) { e.Unborn = true }},
		"ending":        {1 << 6, func(e *Entity) { e.Ending = true }},
		"era":           {1 << 8, func(e *Entity) { e.Era = full.Era }},
		"offline":       {1 << 9, func(e *Entity) { e.Offline = true }},
		"leaving":       {1 << 10, func(e *Entity) { e.Leaving = true }},
		"calls left on": {1 << 11, func(e *Entity) { e.CallsLeftOn = full.CallsLeftOn }},
		"carried":       {1 << 12, func(e *Entity) { e.Carried = full.Carried }},
	} {
		tested |= c.flags
		t.Run(name, func(t *testing.T) {
			e := plainEntity()
			c.add(e)
			checkRoundTrip(t, e)
			r := wire.NewReader(e.appendExtras(nil))
			if flags := r.Uvarint(); flags != c.flags {
				t.Errorf("the flags are %#b, want %#b", flags, c.flags)
			}
		})
	}
	if tested != 1<<len(extras)-1 {
		t.Errorf("there are %d extras, and the table has only the flags %#b", len(extras), tested)
	}
}

// recordWithExtras returns the record of plainEntity, with other flags and the bytes that follow them.
func recordWithExtras(flags uint64, rest ...byte) []byte {
	data := plainEntity().Append(nil)
	data = wire.AppendUvarints(data[:len(data)-1], flags)
	return append(data, rest...)
}

// An extra has no length, so a build that skipped one would take its bytes for the entity's fields.
func TestARecordWithAnExtraOfANewerBuildIsRefused(t *testing.T) {
	for flag := len(extras); flag < 64; flag++ {
		e, err := ParseEntity(recordWithExtras(1<<flag, 1, 2, 3))
		if err == nil || e.Fields.Data != nil {
			t.Errorf("flag %d gave the fields %v, and %v", flag, e.Fields.Data, err)
		}
	}
}

func TestAnswersOfFormat1HaveNoDigests(t *testing.T) {
	const count, atZigzag, failed = 1, 10, 1
	got, err := ParseEntity(recordWithExtras(1<<2, count, 1, 'k', atZigzag, failed, 2, 'n', 'o'))
	if err != nil {
		t.Fatal(err)
	}
	want := plainEntity()
	want.Answers = []Answer{{Key: "k", At: 5, Failed: true, Reply: Value{Data: []byte("no")}}}
	checkSameFields(t, &got, want)
}

func TestFormat1MarksNoMessageWithTheEntitysOwnLayout(t *testing.T) {
	e := plainEntity()
	e.Key = "guild"
	e.Then = &Value{Layout: e.Fields.Layout}
	got, err := ParseEntity(e.Append(nil))
	if err != nil || !reflect.DeepEqual(got.Then, &Value{}) {
		t.Errorf("Then is %+v, %v", got.Then, err)
	}
}

func TestATickRateAndAnIntervalAreAtLeast1(t *testing.T) {
	got, err := ParseEntity(new(Entity).Append(nil))
	if err != nil || got.TickRate != 1 || got.Interval != 1 {
		t.Errorf("the tick rate is %d and the interval %d, %v", got.TickRate, got.Interval, err)
	}
}

func TestAnImpossibleValueIsRefusedAndTheAccountIsStillGiven(t *testing.T) {
	for name, damage := range map[string]func(*Entity){
		"position":         func(e *Entity) { e.Position.Y = math.NaN() },
		"yaw":              func(e *Entity) { e.Yaw = math.Inf(1) },
		"rotation":         func(e *Entity) { e.Rotation.W = math.NaN() },
		"rider's position": func(e *Entity) { e.Ride.Position.X = math.Inf(-1) },
		"rider's yaw":      func(e *Entity) { e.Ride.Yaw = math.NaN() },
		"rider's rotation": func(e *Entity) { e.Ride.Rotation.X = math.NaN() },
		"sleep":            func(e *Entity) { e.Sleep = sleeps },
		"settled sleep":    func(e *Entity) { e.SettledSleep = sleeps },
	} {
		e := entitySamples()[0]
		damage(e)
		if got, err := ParseEntity(e.Append(nil)); err == nil || got.Account != e.Account {
			t.Errorf("a bad %s gave the account %q, and %v", name, got.Account, err)
		}
	}
}

// The fields take the rest of a record, so only their layout can tell whether they are whole.
func TestARecordThatIsCutShortOfItsFieldsIsRefused(t *testing.T) {
	e := entitySamples()[0]
	data := e.Append(nil)
	for length := range len(data) - len(e.Fields.Data) {
		if _, err := ParseEntity(data[:length]); err == nil {
			t.Fatalf("%d of %d bytes were parsed", length, len(data))
		}
	}
}

func TestADamagedByteNeverPanics(t *testing.T) {
	data := entitySamples()[0].Append(nil)
	for i := range data {
		for _, b := range []byte{0, 1, 0x7f, 0x80, 0xff} {
			damaged := bytes.Clone(data)
			damaged[i] = b
			_, _ = ParseEntity(damaged)
		}
	}
}

func TestOnlyAnEntityWithAKeyHasAName(t *testing.T) {
	for key, want := range map[string]Name{"": {}, "red": {Kind: "Guild", Text: "red"}} {
		e := Entity{State: State{Key: key}}
		if got := e.Name("Guild"); got != want {
			t.Errorf("the key %q gives %+v", key, got)
		}
	}
}

func TestAnswersOutliveTheBytesThatTheyCameFrom(t *testing.T) {
	want := entitySamples()[0].Answers
	data := AppendAnswers(nil, want)
	got := ParseAnswers(data)
	clear(data)
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}
