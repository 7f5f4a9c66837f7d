package game

import (
	"errors"
	"reflect"
	"strings"
	"testing"

	"github.com/throng/throng/internal/store"
	"github.com/throng/throng/internal/stream"
)

func byKey(kind, key string) Target { return Target{Name: store.Name{Kind: kind, Text: key}} }

func newShop() *Spec {
	s := newSpec()
	addKind(s, hero)
	addKind(s, rock, func(k *KindSpec) { k.Create = CreatedAsSpace })
	s.Register(Call, buy, receipt)
	s.Register(Call, say, nil)
	return s
}

func TestWhichTargetsAnEntityCouldBe(t *testing.T) {
	for name, c := range map[string]struct {
		target Target
		words  string
	}{
		"an id":                   {Target{ID: 1}, ""},
		"the longest key":         {byKey("Hero", strings.Repeat("a", MaxKey)), ""},
		"a longer key":            {byKey("Hero", strings.Repeat("a", MaxKey+1)), "a key must be"},
		"an empty key":            {byKey("Hero", ""), "a key must be"},
		"a key that is not UTF-8": {byKey("Hero", "\xff"), "a key must be"},
		"a hero named nowhere":    {byKey("Hero", Nowhere), ""},
		"a space named nowhere":   {byKey("Rock", Nowhere), "no space can be named"},
	} {
		expectError(t, name, newShop().CheckTarget(c.target), c.words)
	}
}

func TestWhatCanBeAsked(t *testing.T) {
	for name, c := range map[string]struct {
		key            string
		message, reply any
		words          string
	}{
		"an ask whose reply is not wanted": {"k", Buy{}, nil, ""},
		"no idempotency key":               {"", Buy{}, nil, "a key must be"},
		"a call with no reply":             {"k", Say{}, nil, "cannot be asked"},
		"an unregistered message":          {"k", Move{}, nil, "cannot be asked"},
		"a reply that is not a pointer":    {"k", Buy{}, Receipt{}, "needs a *game.Receipt"},
		"a nil pointer":                    {"k", Buy{}, (*Receipt)(nil), "needs a *game.Receipt"},
	} {
		_, _, err := newShop().NewAsk(Target{ID: 1}, c.key, c.message, c.reply)
		expectError(t, name, err, c.words)
	}
}

func TestAnAnswerBecomesTheReplyOrAnError(t *testing.T) {
	s := newShop()
	var reply Receipt
	ask, read, err := s.NewAsk(byKey("Hero", "ann"), "k", Buy{Count: 2}, &reply)
	if err != nil {
		t.Fatal(err)
	}
	m := s.Message(Call, buy)
	message, _ := m.Encode(Buy{Count: 2})
	expect(t, "the ask", ask, stream.Ask{Kind: "Hero", Name: "ann", Key: "k", Message: message})

	answer := stream.Answer{Data: m.Reply.Append(nil, reflect.ValueOf(Receipt{Cost: 7}))}
	expectError(t, "an answer", read(answer), "")
	expect(t, "the reply", reply, Receipt{Cost: 7})
	failure := stream.Answer{Failed: true, Data: []byte(ErrGone.Error())}
	expect(t, "a failure matches", errors.Is(read(failure), ErrGone), true)
}
