package patches_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/throng/throng"
	"github.com/throng/throng/throngtest"
)

// These are three builds of a hero who is large enough to be saved by what has changed.
type (
	hoarderV1 struct {
		throng.Entity
		Coins int
		Bag   []relicV1
	}
	relicV1 struct{ ID, Count int }

	hoarderV2 struct {
		throng.Entity
		Bag  []relicV2
		Gems int
		Gold int `throng:"was=Coins"`
	}
	relicV2 struct{ Shine, ID, Count int }

	// hoarderV3 has no migration, and so cannot read the others.
	hoarderV3 struct {
		throng.Entity
		Bag string
	}
)

// saveInSteps changes an entity before each of a few checkpoints, so that its newest record is an addition.
func saveInSteps[T any, P throng.Embeds[T]](w *throngtest.World, id throng.ID, change func(P)) {
	for range 3 {
		throngtest.With(w, id, func(p P, _ *throng.Tick) { change(p) })
		w.Run(1200 * time.Millisecond)
	}
}

func spawnHoarder(w *throngtest.World) throng.ID {
	var h hoarderV1
	for n := range 400 {
		h.Bag = append(h.Bag, relicV1{ID: n})
	}
	id := spawn(w, h)
	saveInSteps(w, id, func(h *hoarderV1) {
		h.Coins++
		h.Bag[7].Count++
	})
	return id
}

func TestAnEntityThatIsSavedByItsChangesIsPatchedAndTakenBack(t *testing.T) {
	bothWays(t, func(t *testing.T, ship shipper) {
		w := throngtest.NewWith(t, build[hoarderV1](), throngtest.Options{Workers: 2})
		id := spawnHoarder(w)

		ship(w, build[hoarderV2]())
		saveInSteps(w, id, func(h *hoarderV2) {
			h.Gems++
			h.Bag[7].Shine += 10
		})

		ship(w, build[hoarderV1]())
		saveInSteps(w, id, func(h *hoarderV1) {
			h.Coins++
			h.Bag[7], h.Bag[9] = h.Bag[9], h.Bag[7]
		})

		w.Crash(build[hoarderV2](), 0)
		w.Run(time.Second)
		h := get[hoarderV2](t, w, id)
		same(t, "the hero", fmt.Sprint(h.Gold, h.Gems, len(h.Bag), h.Bag[7:10]), "6 3 400 [{0 9 0} {0 8 0} {30 7 3}]")
	})
}

func TestAnUnreadableEntityIsPutAsideWithItsChanges(t *testing.T) {
	w, mistakes := start(t, build[hoarderV1](), 1)
	id := spawnHoarder(w)

	restart(w, build[hoarderV3]())
	same(t, "whether it is live, and whether that was reported", []bool{live[hoarderV3](w, id), *mistakes > 0}, "[false true]")

	restart(w, build[hoarderV2]())
	h := get[hoarderV2](t, w, id)
	same(t, "the hero", fmt.Sprint(h.Gold, len(h.Bag), h.Bag[7]), "3 400 {0 7 3}")
}
