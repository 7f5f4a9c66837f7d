package builds

import (
	"reflect"
	"testing"

	"github.com/throng/throng/internal/build"
	"github.com/throng/throng/internal/evolve"
	"github.com/throng/throng/internal/game"
	"github.com/throng/throng/internal/record"
	"github.com/throng/throng/internal/schema"
)

func TestAWorldHasHistoryOnceTheStoreHasAnotherBuildsLayouts(t *testing.T) {
	w := newWorker(first(), first())
	expect(t, "with its own layouts", w.HasHistory(), false)
	w.Learn(wider().Forms.Layouts())
	w.Learn(nil)
	expect(t, "with another build's", w.HasHistory(), true)
	expect(t, "stored layouts", w.StoredLayouts(), 4)
}

func TestEachOtherBuildIsMetOnce(t *testing.T) {
	w := newWorker(first())
	expect(t, "its own build is nil", w.Meet(first().Build()) == nil, true)
	other := w.Meet(wider().Build())
	expect(t, "the same build again", other.Is(w.Meet(wider().Build())), true)
	expect(t, "a third build", other.Is(w.Meet(retyped().Build())), false)
}

func TestEachDialectRenumbersKindsInItsOwnDirection(t *testing.T) {
	type Pet struct{}
	theirs := newSpec[Pet, Pay, Receipt]()
	theirs.AddKind(&game.KindSpec{Type: reflect.TypeFor[Hero](), Kind: schema.Kind{Name: "Hero"}})
	other := newWorker(first()).Meet(theirs.Build())
	numbers := func(d *build.Dialect) (all []int) {
		for _, k := range d.Kinds {
			all = append(all, k.Number)
		}
		return all
	}
	expect(t, "Hears", numbers(other.Hears), []int{-1, 0})
	expect(t, "Speaks", numbers(other.Speaks), []int{1})
	expect(t, "Self", numbers(other.Self), []int{0, 1})
}

func TestWhichBuildsCouldTakeAnEntity(t *testing.T) {
	type Pet struct{}
	transient := first()
	transient.Forms.Kinds["Hero"].Transient = true
	for name, c := range map[string]struct {
		theirs       *game.Spec
		stored, live bool
	}{
		"one with fewer fields":           {first(), true, true},
		"one where the kind is transient": {transient, false, true},
		"one with another type of field":  {retyped(), false, false},
		"one without the kind":            {newSpec[Pet, Pay, Receipt](), false, false},
	} {
		other := newWorker(wider()).Meet(c.theirs.Build())
		fields := hero(wider(), 1, 2)
		expect(t, name+" restores it", other.Restores(&record.Entity{Fields: fields}), c.stored)
		expect(t, name+" accepts it", other.Accepts(fields.Layout, nil, func() []byte { return fields.Data }), c.live)
	}
}

func TestWhatIsAmissWithALayoutIsReportedOnce(t *testing.T) {
	migrating := func(old any) *game.Spec {
		s := first()
		s.AddMigration(evolve.Migration{Of: reflect.TypeFor[Hero](), Old: reflect.TypeOf(old)})
		return s
	}
	const carried, mismatched = "refusal: field carried", "mistake: migration does not match"
	for name, c := range map[string]struct {
		own  *game.Spec
		want []string
	}{
		"the same build":               {wider(), nil},
		"a field is unknown":           {first(), []string{carried}},
		"a migration takes it":         {migrating(struct{ Gems int32 }{}), nil},
		"a migration has another type": {migrating(struct{ Gems string }{}), []string{carried, mismatched}},
		"a migration has another name": {migrating(struct{ Jewels int32 }{}), []string{carried, mismatched}},
	} {
		w := newWorker(c.own, wider())
		for range 2 {
			reading, err := w.Reader().Stored(&record.Entity{Fields: hero(wider(), 1, 2)})
			if err != nil {
				t.Fatal(name, err)
			}
			w.ReportReading(&reading)
		}
		expect(t, name, w.reported, c.want)
	}
}
