package patches_test

import (
	"testing"
	"time"

	"github.com/throng/throng"
	"github.com/throng/throng/throngtest"
)

type holder[V any] struct {
	throng.Entity
	V V
}

// throughRollback has an older build change a value, and returns it as the patch then sees it.
func throughRollback[New, Old any](t *testing.T, value New, change func(*Old)) New {
	w, _ := start(t, build[holder[New]](), 1)
	id := spawn(w, holder[New]{V: value})
	restart(w, build[holder[Old]]())
	throngtest.With(w, id, func(h *holder[Old], _ *throng.Tick) { change(&h.V) })
	restart(w, build[holder[New]]())
	return get[holder[New]](t, w, id).V
}

func TestCarriedFieldsFollowAQueueThatShifts(t *testing.T) {
	type Old struct{ Recipe int }
	type New struct{ Recipe, Paid int }
	got := throughRollback(t, []New{{1, 10}, {2, 20}, {3, 30}}, func(q *[]Old) { *q = append((*q)[1:], Old{4}) })
	same(t, "queue", got, "[{2 20} {3 30} {4 0}]")
}

func TestCarriedFieldsFollowASwapOfMapRows(t *testing.T) {
	type Old struct{ Def int }
	type New struct{ Def, Enchant int }
	var m throng.Map[int, New]
	m.Set(0, New{100, 9})
	m.Set(1, New{200, 0})
	got := throughRollback(t, m, func(m *throng.Map[int, Old]) {
		a := m.Get(0)
		b := m.Get(1)
		m.Set(0, b)
		m.Set(1, a)
	})
	same(t, "slots", []New{got.Get(0), got.Get(1)}, "[{200 0} {100 9}]")
}

func TestCarriedFieldsSurviveAnEditOfAnElementsOnlyString(t *testing.T) {
	type Old struct {
		Quest int
		State string
	}
	type New struct {
		Quest int
		State string
		Bonus int
	}
	got := throughRollback(t, []New{{7, "active", 50}}, func(q *[]Old) { (*q)[0].State = "done" })
	same(t, "quests", got, "[{7 done 50}]")
}

func TestCarriedFieldsFollowAnIDThatIsNotTheFirst(t *testing.T) {
	type Old struct{ OwnerID, ItemID, Wear int }
	type New struct{ OwnerID, ItemID, Wear, Enchant int }
	got := throughRollback(t, []New{{1, 100, 0, 9}, {1, 200, 0, 3}}, func(q *[]Old) { *q = (*q)[1:]; (*q)[0].Wear++ })
	same(t, "items", got, "[{1 200 1 3}]")
}

func TestCarriedFieldsStayWithTheirMapKeyWhenCountersAdvance(t *testing.T) {
	type Old struct {
		Kind  string
		Count int
	}
	type New struct {
		Kind         string
		Count, Bonus int
	}
	var m throng.Map[string, New]
	m.Set("a", New{"kill", 1, 10})
	m.Set("b", New{"kill", 2, 20})
	got := throughRollback(t, m, func(m *throng.Map[string, Old]) {
		for k, v := range m.All() {
			v.Count++
			m.Set(k, v)
		}
	})
	same(t, "quests", []New{got.Get("a"), got.Get("b")}, "[{kill 2 10} {kill 3 20}]")
}

func TestANewElementWithAnOldOnesNameDoesNotInheritItsCarriedFields(t *testing.T) {
	type (
		old struct {
			ID   int
			Name string
		}
		charmed struct {
			ID    int
			Name  string
			Charm int
		}
	)
	got := throughRollback(t, []charmed{{1, "sword", 7}, {2, "hat", 8}}, func(bag *[]old) { *bag = []old{{3, "sword"}, {2, "cap"}} })
	same(t, "bag", got, "[{3 sword 0} {2 cap 8}]")
}

func TestCarriedFieldsDeepInLists(t *testing.T) {
	type OldItem struct{ ID, N int }
	type NewItem struct{ X, ID, N int }
	type OldBag struct {
		Name  string
		Items [3]OldItem
	}
	type NewBag struct {
		Colour string
		Label  string `throng:"was=Name"`
		Items  []NewItem
	}
	got := throughRollback(t, []NewBag{{"red", "a", []NewItem{{1, 1, 1}, {2, 2, 2}, {3, 3, 3}}}, {"blue", "b", []NewItem{{4, 4, 4}}}}, func(b *[]OldBag) {
		s := *b
		s[0], s[1] = s[1], s[0]
		s[1].Items[0], s[1].Items[2] = s[1].Items[2], s[1].Items[0]
		s[1].Items[0].N = 9
	})
	same(t, "bags", got, "[{blue b [{4 4 4} {0 0 0} {0 0 0}]} {red a [{3 3 9} {2 2 2} {1 1 1}]}]")
}

func TestAMigrationDoesNotRunAgainWhenItsFieldIsLaterWidened(t *testing.T) {
	type V1 struct {
		throng.Entity
		Gold float64
	}
	type V2 struct {
		throng.Entity
		Gold int32 // in cents
	}
	type V3 struct {
		throng.Entity
		Gold int64
	}
	bothWays(t, func(t *testing.T, ship shipper) {
		v2 := build[V2]()
		v3 := build[V3]()
		throng.Migrate(v2, func(old struct{ Gold float64 }, h *V2) { h.Gold = int32(old.Gold * 100) })
		throng.Migrate(v3, func(old struct{ Gold float64 }, h *V3) { h.Gold = int64(old.Gold * 100) })
		w, _ := start(t, build[V1](), 1)
		id := spawn(w, V1{Gold: 12.5})
		ship(w, v2)
		same(t, "migrated", get[V2](t, w, id).Gold, "1250")
		ship(w, v3)
		same(t, "widened", get[V3](t, w, id).Gold, "1250")
	})
}

func TestAWayBackForOneMigrationDoesNotHideAnother(t *testing.T) {
	type V1 struct {
		throng.Entity
		Name  string
		Coins int
	}
	type V2 struct {
		throng.Entity
		First, Last string
		Cents       int
	}
	v2 := build[V2]()
	back := build[V1]()
	throng.Migrate(v2, func(old struct{ Name string }, h *V2) {
		h.First = old.Name[:3]
		h.Last = old.Name[3:]
	})
	throng.Migrate(v2, func(old struct{ Coins int }, h *V2) { h.Cents = old.Coins * 100 })
	throng.MigrateBack(back, []string{"Name"}, func(old struct{ First, Last string }, h *V1) { h.Name = old.First + old.Last })
	w, mistakes := start(t, build[V1](), 1)
	id := spawn(w, V1{Name: "AdaByron", Coins: 12})
	restart(w, v2)
	if w.Deploy(back) == nil {
		t.Errorf("a build with no way back for Coins is accepted, and reads Coins = %d, with %d mistakes", get[V1](t, w, id).Coins, *mistakes)
	}
	restart(w, v2)
	same(t, "cents", get[V2](t, w, id).Cents, "1200")
}

func TestARollbackDoesNotTakeANewFieldForARenamedOne(t *testing.T) {
	type V2 struct {
		throng.Entity
		Gold int `throng:"was=Coins"`
	}
	type V3 struct {
		throng.Entity
		Gold, Coins int
	}
	w, _ := start(t, build[V2](), 1)
	id := spawn(w, V2{})
	restart(w, build[V3]())
	throngtest.With(w, id, func(h *V3, _ *throng.Tick) { h.Coins = 5 })
	restart(w, build[V2]())
	restart(w, build[V3]())
	h := get[V3](t, w, id)
	same(t, "gold and coins", []int{h.Gold, h.Coins}, "[0 5]")
}

func TestAWayBackRoundTripsTwice(t *testing.T) {
	type V1 struct {
		throng.Entity
		Coins int32
	}
	type V2 struct {
		throng.Entity
		Coins int64
		Gems  int
	}
	bothWays(t, func(t *testing.T, ship shipper) {
		v2 := build[V2]()
		back := build[V1]()
		throng.Migrate(v2, func(old struct{ Coins int32 }, h *V2) { h.Coins = int64(old.Coins) * 100 })
		throng.Migrate(back, func(old struct{ Coins int64 }, h *V1) { h.Coins = int32(old.Coins / 100) })
		w, _ := start(t, build[V1](), 2)
		id := spawn(w, V1{Coins: 12})
		for range 2 {
			ship(w, v2)
			same(t, "forth", get[V2](t, w, id).Coins, "1200")
			ship(w, back)
			same(t, "back", get[V1](t, w, id).Coins, "12")
		}
		ship(w, build[V1]())
		same(t, "plain", get[V1](t, w, id).Coins, "12")
	})
}

func TestOnlyTheMatchingMigrationRuns(t *testing.T) {
	type V1 struct {
		throng.Entity
		Coins int
	}
	type V3 struct {
		throng.Entity
		Gold  int
		Cents int `throng:"version=2"`
	}
	v3 := build[V3]()
	throng.Migrate(v3, func(old struct{ Coins int }, h *V3) { h.Gold = old.Coins })
	throng.Migrate(v3, func(old struct{ Cents int }, h *V3) { h.Cents = old.Cents * 2 })
	w, n := start(t, build[V1](), 1)
	id := spawn(w, V1{Coins: 12})
	restart(w, v3)
	same(t, "gold", []int{get[V3](t, w, id).Gold, *n}, "[12 0]")
}

func TestAMigrationReadsAFieldThatIsCarriedWithinASlice(t *testing.T) {
	type I1 struct{ ID, Wear int }
	type I2 struct{ ID int }
	type I3 struct{ ID, Health int }
	v3 := build[holder[[]I3]]()
	throng.Migrate(v3, func(old struct{ V []struct{ Wear int } }, h *holder[[]I3]) {
		for i, v := range old.V {
			h.V[i].Health = 100 - v.Wear
		}
	})
	w, _ := start(t, build[holder[[]I1]](), 1)
	id := spawn(w, holder[[]I1]{V: []I1{{1, 10}, {2, 20}}})
	restart(w, build[holder[[]I2]]())
	throngtest.With(w, id, func(h *holder[[]I2], _ *throng.Tick) { h.V[0], h.V[1] = h.V[1], h.V[0] })
	restart(w, v3)
	restart(w, v3)
	same(t, "items", get[holder[[]I3]](t, w, id).V, "[{2 80} {1 90}]")
}

// The old struct has only the fields that the programmer knows of; Colour was removed a build ago, and is carried.
func TestAMigrationThatRebuildsASliceWhichCarriesAField(t *testing.T) {
	type I1 struct{ Def, Colour int }
	type I2 struct{ Def int }
	type I3 struct{ Def string }
	v3 := build[holder[[]I3]]()
	throng.Migrate(v3, func(old struct{ V []I2 }, h *holder[[]I3]) {
		for _, v := range old.V {
			h.V = append(h.V, I3{[]string{"sword", "hat"}[v.Def]})
		}
	})
	w, _ := start(t, build[holder[[]I1]](), 1)
	veteran := spawn(w, holder[[]I1]{V: []I1{{0, 0}, {1, 0}}})
	restart(w, build[holder[[]I2]]())
	novice := spawn(w, holder[[]I2]{V: []I2{{0}, {1}}})
	restart(w, v3)
	same(t, "the novice's", get[holder[[]I3]](t, w, novice).V, "[{sword} {hat}]")
	same(t, "the veteran's", get[holder[[]I3]](t, w, veteran).V, "[{sword} {hat}]")
}

func TestAMigrationThatMovesAFieldOutOfASliceAndBack(t *testing.T) {
	type V1 struct {
		throng.Entity
		Bag []struct{ N int }
	}
	type V2 struct {
		throng.Entity
		Total int
	}
	v2 := build[V2]()
	throng.Migrate(v2, func(old struct{ Bag []struct{ N int } }, h *V2) {
		for _, v := range old.Bag {
			h.Total += v.N
		}
	})
	w, _ := start(t, build[V1](), 1)
	id := spawn(w, V1{Bag: []struct{ N int }{{1}, {2}}})
	restart(w, v2)
	restart(w, build[V1]())
	same(t, "readable", live[V1](w, id), "false")
	restart(w, build[V2]())
	restart(w, build[V1]())
	same(t, "readable once the migration is out", live[V1](w, id), "false")
	restart(w, v2)
	same(t, "total", get[V2](t, w, id).Total, "3")
}

// The migration folds one field into another that the old build has too.
func TestARollbackAfterAFinishedFoldIsRefused(t *testing.T) {
	type V1 struct {
		throng.Entity
		Gold, Silver int
	}
	type V2 struct {
		throng.Entity
		Gold int
	}
	v2 := build[V2]()
	throng.Migrate(v2, func(old struct{ Silver int }, h *V2) { h.Gold += old.Silver / 10 })
	w, _ := start(t, build[V1](), 1)
	id := spawn(w, V1{Gold: 1, Silver: 50})
	restart(w, v2)
	restart(w, build[V1]())
	same(t, "readable", live[V1](w, id), "false")
	restart(w, v2)
	same(t, "gold", get[V2](t, w, id).Gold, "6")
}

// An older build that never had the migrated field rewrites the record, and with it the news of the migration.
func TestAMigrationIsRememberedThroughAnEvenOlderBuild(t *testing.T) {
	type V0 struct {
		throng.Entity
		HP int
	}
	type V1 struct {
		throng.Entity
		HP, Coins int
	}
	type V2 struct {
		throng.Entity
		HP, Cents int
	}
	v2 := build[V2]()
	throng.Migrate(v2, func(old struct{ Coins int }, h *V2) { h.Cents = old.Coins * 100 })
	w, _ := start(t, build[V1](), 1)
	id := spawn(w, V1{Coins: 12})
	restart(w, v2)
	restart(w, build[V0]())
	throngtest.With(w, id, func(h *V0, _ *throng.Tick) { h.HP++ })
	restart(w, build[V1]())
	restart(w, v2)
	same(t, "cents", get[V2](t, w, id).Cents, "1200")
}

func TestARenameThatWasForgottenAndThenTagged(t *testing.T) {
	type V1 struct {
		throng.Entity
		Coins int
	}
	type V2 struct {
		throng.Entity
		Gold int
	}
	type V3 struct {
		throng.Entity
		Gold int `throng:"was=Coins"`
	}
	w, _ := start(t, build[V1](), 1)
	id := spawn(w, V1{Coins: 12})
	restart(w, build[V2]())
	throngtest.With(w, id, func(h *V2, _ *throng.Tick) { h.SetYaw(1) })
	restart(w, build[V3]())
	same(t, "gold", get[V3](t, w, id).Gold, "12")
}

func TestARenameIsRolledBackAfterItsTagIsRemoved(t *testing.T) {
	type V1 struct {
		throng.Entity
		Coins int
	}
	type V2 struct {
		throng.Entity
		Gold int `throng:"was=Coins"`
	}
	type V3 struct {
		throng.Entity
		Gold int
	}
	w, _ := start(t, build[V1](), 1)
	id := spawn(w, V1{Coins: 12})
	restart(w, build[V2]())
	restart(w, build[V3]())
	throngtest.With(w, id, func(h *V3, _ *throng.Tick) { h.Gold++ })
	restart(w, build[V1]())
	if live[V1](w, id) {
		same(t, "coins", get[V1](t, w, id).Coins, "13")
	}
}

func TestADropOfANestedFieldKeepsItsNeighbours(t *testing.T) {
	type I2 struct{ ID, Colour, Wear int }
	type I1 struct{ ID int }
	v1 := build[holder[[]I1]]()
	throng.Drop(v1, "Hero.V.Colour")
	bothWays(t, func(t *testing.T, ship shipper) {
		w, _ := start(t, build[holder[[]I2]](), 2)
		id := spawn(w, holder[[]I2]{V: []I2{{1, 2, 3}}})
		ship(w, v1)
		w.Run(2 * time.Second)
		ship(w, build[holder[[]I2]]())
		same(t, "items", get[holder[[]I2]](t, w, id).V, "[{1 0 3}]")
	})
}

// The hotfix is the old build with a migration of its own, which has nothing to do with Coins.
func TestAnUnrelatedMigrationDoesNotHideAMovedField(t *testing.T) {
	type V1 struct {
		throng.Entity
		Coins, Played int
	}
	type V2 struct {
		throng.Entity
		Cents, Played int
	}
	type Hotfix struct {
		throng.Entity
		Coins  int
		Played time.Duration `throng:"version=2"`
	}
	v2 := build[V2]()
	hotfix := build[Hotfix]()
	throng.Migrate(v2, func(old struct{ Coins int }, h *V2) { h.Cents = old.Coins * 100 })
	throng.Migrate(hotfix, func(old struct{ Played int }, h *Hotfix) { h.Played = time.Duration(old.Played) * time.Second })
	w, _ := start(t, build[V1](), 1)
	id := spawn(w, V1{Coins: 12})
	restart(w, v2)
	restart(w, hotfix)
	if live[Hotfix](w, id) {
		same(t, "coins", get[Hotfix](t, w, id).Coins, "12")
	}
}

// The way back is right, and the build after it only takes that finished migration out.
func TestAFinishedWayBackCanBeTakenOut(t *testing.T) {
	type V1 struct {
		throng.Entity
		Level, XP int
	}
	type V2 struct {
		throng.Entity
		Level, Total int
	}
	v2 := build[V2]()
	throng.Migrate(v2, func(old struct{ Level, XP int }, h *V2) { h.Total = old.Level*100 + old.XP })
	back := build[V1]()
	throng.MigrateBack(back, []string{"XP"}, func(old struct{ Total int }, h *V1) { h.XP = old.Total % 100 })
	w, _ := start(t, build[V1](), 1)
	id := spawn(w, V1{Level: 2, XP: 5})
	for _, g := range []*throng.Game{v2, back, build[V1](), v2} {
		restart(w, g)
		same(t, "entities", w.Stats().Entities, "1")
	}
	same(t, "total", get[V2](t, w, id).Total, "205")
}
