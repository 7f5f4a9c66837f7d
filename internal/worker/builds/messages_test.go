package builds

import (
	"reflect"
	"testing"

	"github.com/throng/throng/internal/evolve"
	"github.com/throng/throng/internal/game"
	"github.com/throng/throng/internal/record"
)

func TestAStoredMessageIsConvertedOrCarriedAsItCame(t *testing.T) {
	damagedLayout := record.Value{Layout: 1, Data: []byte{2}}
	for name, c := range map[string]struct {
		own          *game.Spec
		stored, want record.Value
		name         string
		foreign      bool
	}{
		"its own":                    {first(), pay(first(), 5), pay(first(), 5), "Pay", false},
		"an older build's":           {wider(), pay(first(), 5), pay(wider(), 0, 5), "Pay", false},
		"a new field that is zero":   {first(), pay(wider(), 0, 5), pay(first(), 5), "Pay", false},
		"a new field with a value":   {first(), pay(wider(), 1, 5), pay(wider(), 1, 5), "Pay", true},
		"a field of another type":    {first(), pay(retyped(), "5"), pay(retyped(), "5"), "Pay", true},
		"a new type of message":      {first(), wave(), wave(), "Wave", true},
		"a layout that nobody knows": {first(), damagedLayout, damagedLayout, "(damaged)", true},
	} {
		w := newWorker(c.own, first(), wider(), retyped())
		message := w.load(t, c.stored)
		expect(t, name+": foreign", w.TypeOf(message) == nil, c.foreign)
		expect(t, name+": name", w.NameOf(message), c.name)
		expectValue(t, name, w.ToStored(message), c.want)
	}
}

func TestADroppedMessageIsNoneAndADamagedOneIsAnError(t *testing.T) {
	own := first()
	own.Drop("Wave")
	w := newWorker(own, wider())
	expect(t, "a dropped message", w.load(t, wave()), []byte(nil))

	damaged := pay(own, 5)
	damaged.Data = nil
	if _, err := w.FromStored(damaged); err == nil {
		t.Error("a message with no bytes was read")
	}
}

// withUnhandledPay returns a build that can read Pay, and has neither a handler nor a reply for it.
func withUnhandledPay() *game.Spec {
	type Rest struct{}
	return newSpec[Hero, Rest, Receipt](reflect.TypeFor[Pay]())
}

// A worker that judged a build otherwise than the build judges itself would send it messages that come straight back.
func TestABuildAndItsPeersAgreeOnWhetherItMeetsANeed(t *testing.T) {
	for name, c := range map[string]struct {
		build       *game.Spec
		stored      record.Value
		kind, reply bool
		want        bool
	}{
		"a handler with a reply":    {first(), pay(wider(), 0, 5), true, true, true},
		"a value that it lacks":     {first(), pay(wider(), 1, 5), true, false, false},
		"a message that it lacks":   {first(), wave(), false, false, false},
		"news that is only read":    {withUnhandledPay(), pay(wider(), 0, 5), false, false, true},
		"a handler that it lacks":   {withUnhandledPay(), pay(wider(), 0, 5), true, false, false},
		"a reply that it never has": {withUnhandledPay(), pay(wider(), 0, 5), false, true, false},
	} {
		needOn := func(w *worker) Need {
			n := Need{Message: w.load(t, c.stored), Reply: c.reply}
			if c.kind {
				n.Kind = w.spec.KindNamed("Hero")
			}
			return n
		}
		own := newWorker(c.build, wider())
		expect(t, name+", to itself", own.Meets(needOn(own)), c.want)
		peer := newWorker(wider())
		meets := peer.Meeting(needOn(peer))
		expect(t, name+", to a peer", meets(peer.Meet(c.build.Build())), c.want)
	}
}

func TestOnlyABuildWithAnUnboundHandlerCanRunATransaction(t *testing.T) {
	transacting := first()
	transacting.Message(game.Call, reflect.TypeFor[Pay]()).Unbound = true
	w := newWorker(wider())
	canRun := w.Transacting(w.load(t, pay(wider(), 0, 5)))
	expect(t, "an unbound handler", canRun(w.Meet(transacting.Build())), true)
	expect(t, "a kind's handler", canRun(w.Meet(first().Build())), false)
	expect(t, "a build that cannot read it", canRun(w.Meet(retyped().Build())), false)
}

func TestCarryingAMessageIsAMistakeOnlyIfAMigrationIsMissing(t *testing.T) {
	for name, c := range map[string]struct {
		stored        record.Value
		runsElsewhere bool
		want          string
	}{
		"it has no handler":                 {pay(first(), 5), false, "refusal"},
		"its type is unknown":               {wave(), false, "refusal"},
		"it does not convert, but will run": {pay(retyped(), "5"), true, "refusal"},
		"it does not convert":               {pay(retyped(), "5"), false, "mistake"},
	} {
		for _, kind := range []*game.KindSpec{nil, first().KindNamed("Hero")} {
			w := newWorker(withUnhandledPay(), wider(), retyped())
			w.ReportCarried(Need{Message: w.load(t, c.stored), Kind: kind}, c.runsElsewhere)
			expect(t, name, w.reported, []string{c.want + ": message carried"})
		}
	}
}

func TestSameQuestion(t *testing.T) {
	for name, c := range map[string]struct {
		earlier, now record.Value
		want         bool
	}{
		"the same bytes":                   {pay(first(), 5), pay(first(), 5), true},
		"other bytes":                      {pay(first(), 5), pay(first(), 6), false},
		"another type":                     {wave(), pay(wider(), 0, 5), false},
		"the same, with a field added":     {pay(first(), 5), pay(wider(), 1, 5), true},
		"another, with a field added":      {pay(first(), 5), pay(wider(), 0, 6), false},
		"any, with a field removed":        {pay(wider(), 1, 5), pay(first(), 6), true},
		"any, with a field changed":        {pay(retyped(), "5"), pay(first(), 6), true},
		"any, after an answer in format 1": {record.Value{}, pay(first(), 6), true},
	} {
		answer := &record.Answer{Question: c.earlier.Layout, Digest: evolve.Hash(c.earlier.Data)}
		w := newWorker(first(), wider(), retyped())
		expect(t, name, w.SameQuestion(answer, c.now), c.want)
	}
}

func TestAReplyIsConvertedToTheAskersLayout(t *testing.T) {
	errorText := record.Value{Data: []byte("too poor")}
	for name, c := range map[string]struct {
		reply record.Value
		asker *game.Spec
		want  []byte // nil if the reply cannot be converted
	}{
		"an asker of the reply's build":       {receipt(wider(), 1, 5), wider(), receipt(wider(), 1, 5).Data},
		"a newer asker":                       {receipt(first(), 5), wider(), receipt(wider(), 0, 5).Data},
		"an older asker":                      {receipt(wider(), 1, 5), first(), receipt(first(), 5).Data},
		"an error's text":                     {errorText, wider(), errorText.Data},
		"an asker with another type":          {receipt(first(), 5), retyped(), nil},
		"a reply that this build cannot read": {receipt(retyped(), "5"), first(), nil},
	} {
		w := newWorker(first(), wider(), retyped())
		got, err := w.ConvertReply(w.load(t, pay(first(), 5)), c.reply, c.asker.Forms.Replies["Pay"].Hash())
		expect(t, name, got, c.want)
		expect(t, name+": failed", err != nil, c.want == nil)
	}
}

func TestMigrationsRunOnMessagesAndReplies(t *testing.T) {
	type (
		oldPay     struct{ Coins string }
		oldReceipt struct{ Total string }
	)
	own := first()
	own.AddMigration(evolve.Migration{Of: reflect.TypeFor[Pay](), Old: reflect.TypeFor[oldPay](), Apply: func(old, value any) {
		value.(*Pay).Coins = int32(len(old.(*oldPay).Coins))
	}})
	own.AddMigration(evolve.Migration{Of: reflect.TypeFor[Receipt](), Old: reflect.TypeFor[oldReceipt](), Apply: func(old, value any) {
		value.(*Receipt).Total = int32(len(old.(*oldReceipt).Total))
	}})
	w := newWorker(own, first(), wider(), retyped())
	message := w.load(t, pay(retyped(), "$$$"))
	expectValue(t, "the message", w.ToStored(message), pay(own, 3))

	want := receipt(wider(), 0, 2)
	got, err := w.ConvertReply(message, receipt(retyped(), "$$"), want.Layout)
	expect(t, "the error", err, nil)
	expect(t, "the reply", got, want.Data)

	earlier := pay(first(), 5)
	answer := &record.Answer{Question: earlier.Layout, Digest: evolve.Hash(earlier.Data)}
	expect(t, "any question is the same across a new migration", w.SameQuestion(answer, pay(own, 6)), true)
}
