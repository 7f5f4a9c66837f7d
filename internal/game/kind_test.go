package game

import (
	"fmt"
	"math"
	"reflect"
	"testing"
	"time"

	"github.com/throng/throng/geom"
	"github.com/throng/throng/internal/pose"
	"github.com/throng/throng/internal/record"
	"github.com/throng/throng/relevance"
	"github.com/throng/throng/settings"
)

func TestAKindsFieldsGoWhereTheirTagsSay(t *testing.T) {
	s := newSpec()
	k := addKind(s, hero)
	setFilter(s)
	names := func(fields []Field) (all []string) {
		for _, f := range fields {
			all = append(all, hero.FieldByIndex(f.Index).Name)
		}
		return all
	}
	expect(t, "carried", names(k.Carried), []string{"Coins", "Health", "Mana", "Standing", "Stealth"})
	expect(t, "published", names(k.Published), []string{"Health", "Mana", "Standing", "Stealth"})
	expect(t, "fields for clients", len(k.Fields), 2)
}

func TestCarriedFieldsArriveAndLocalOnesDoNot(t *testing.T) {
	k := addKind(newSpec(), hero)
	data := k.AppendCarried(nil, reflect.ValueOf(&Hero{Coins: 1, Health: 2, Scratch: 3}).Elem())
	var got Hero
	into := reflect.ValueOf(&got).Elem()
	expectError(t, "whole", k.ReadCarried(data, into), "")
	expect(t, "the hero", got, Hero{Coins: 1, Health: 2})
	expectError(t, "too short", k.ReadCarried(data[:1], into), "cut short")
	expectError(t, "too long", k.ReadCarried(append(data, 0), into), "left over")
}

func TestKindsAndBudgetsShareAClassWhateverTheCaseOfItsName(t *testing.T) {
	s := newSpec()
	s.SetBudget("Scenery", 5)
	heroes := addKind(s, hero, func(k *KindSpec) { k.Character = true })
	rocks := addKind(s, rock, func(k *KindSpec) { k.ClassName = "SCENERY" })
	expectError(t, "Check", s.Check(), "")
	expect(t, "the rocks' class", s.Schema.Classes[rocks.Class], relevance.Class{Name: "scenery", Budget: 5, Budgeted: true})
	expect(t, "the heroes' class", s.Schema.Classes[heroes.Class], relevance.Class{Name: "hero", Character: true})
}

func TestAKindReachesAsFarAsItsStepsGo(t *testing.T) {
	k := addKind(newSpec(), rock)
	limit := k.Step * pose.MaxSteps
	for x, want := range map[float64]bool{0: true, limit: true, -limit: true, limit + 1: false, -limit - 1: false, math.NaN(): false} {
		for _, p := range []geom.Vec3{{X: x}, {Y: x}, {Z: x}} {
			expect(t, fmt.Sprint(p), k.Reaches(p), want)
		}
	}
}

func TestAnUpdateRateBecomesTheNearestInterval(t *testing.T) {
	for _, c := range []struct {
		defaults Defaults
		ticks    int
		possible bool
	}{
		{Defaults{UpdateInterval: 255}, 255, true},
		{Defaults{UpdateInterval: 256}, 256, false},
		{Defaults{UpdateInterval: 9, UpdateRate: 10}, 3, true},
		{Defaults{UpdateRate: 8}, 4, true},
		{Defaults{UpdateRate: 7}, 4, true},
		{Defaults{UpdateRate: 1000}, 1, true},
		{Defaults{UpdateRate: 1e-300}, math.MaxInt32, false},
		{Defaults{UpdateRate: -1}, 0, false},
		{Defaults{UpdateRate: math.NaN()}, 0, false},
	} {
		ticks := c.defaults.Interval(&settings.Settings{TickRate: 30})
		expect(t, fmt.Sprintf("%+v", c.defaults), ticks, c.ticks)
		expect(t, fmt.Sprint(ticks, " ticks are possible"), CheckInterval(ticks) == nil, c.possible)
	}
}

func TestAnOptionOfFormat1IsTheEntitysOwnIfItDiffersFromTheKinds(t *testing.T) {
	s := newSpec()
	addKind(s, rock, func(k *KindSpec) { k.Defaults = Defaults{UpdateRate: 5, SleepWhenUnobserved: time.Second} })
	for name, c := range map[string]struct {
		stored record.Entity
		want   record.Choices
	}{
		"the same, at the tick rate of the time": {record.Entity{Interval: 2, SleepAfter: 10}, 0},
		"interval":                               {record.Entity{Interval: 3, SleepAfter: 10}, record.ChoseInterval},
		"priority":                               {record.Entity{Interval: 2, SleepAfter: 10, Priority: relevance.High}, record.ChosePriority},
		"sleep":                                  {record.Entity{Interval: 2}, record.ChoseSleep},
		"sleep, for an owned entity":             {record.Entity{Interval: 2, Owner: 1}, 0},
	} {
		c.stored.TickRate = 10
		expect(t, name, s.GuessChoices("Rock", &c.stored), c.want)
	}
}
