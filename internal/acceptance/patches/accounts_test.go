package patches_test

import (
	"testing"
	"time"

	"github.com/throng/throng"
	"github.com/throng/throng/throngtest"
)

func TestAPetComesBackToAPlayerWhoStaysConnected(t *testing.T) {
	for _, logsInAgain := range []bool{false, true} {
		patch := secondBuild()
		patch.OnJoin(func(w *throng.World, s throng.Session) {
			throng.SpawnFor(w, s.Client, throng.Vec3{}, secondHero{})
			throng.SpawnFor(w, s.Client, throng.Vec3{}, levelledPet{Level: 4})
		})
		w := throngtest.NewWith(t, patch, throngtest.Options{Workers: 2})
		ada := w.LogIn("ada", throngtest.Link{})
		owned := func() (count int) {
			w.Run(2 * time.Second)
			for e := range ada.Entities() {
				if e.Owned() {
					count++
				}
			}
			return count
		}
		before := owned()
		if err := w.Deploy(firstBuild()); err != nil {
			t.Fatal(err)
		}
		if logsInAgain {
			ada = w.LogIn("ada", throngtest.Link{})
		}
		during := owned()
		if err := w.Deploy(patch); err != nil {
			t.Fatal(err)
		}
		if after := owned(); before != 2 || during != 1 || after != 2 || ada.Err != nil {
			t.Errorf("she owns %d, then %d and then %d, with %v", before, during, after, ada.Err)
		}
	}
}
