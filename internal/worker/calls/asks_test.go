package calls_test

import (
	"strings"
	"testing"
	"time"

	"github.com/throng/throng/internal/record"
	"github.com/throng/throng/internal/store"
	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/worker/calls"
)

const keyIsReused = "failed: the idempotency key has been used for a different message; give each request a key of its own"

// question returns a call from outside for e7.
func (w *world) question(number uint64, key, text string) *stream.Ask {
	return &stream.Ask{Number: number, ID: 7, Key: key, Message: w.encode(w.spec, Question{text})}
}

// ask runs the tick in which gateway 8's question arrives. If e7 is here, it gets the question in the next.
func (w *world) ask(number uint64, key, text string) {
	w.T.Helper()
	w.Receive(8, w.question(number, key, text))
	w.Tick()
}

// newWorldWithAnswer returns a world of one worker, in which e7 has answered "hat" to the key "order-17".
func newWorldWithAnswer(t *testing.T) *world {
	t.Helper()
	w := newWorld(t)
	w.spawn(7)
	w.ask(1, "order-17", "hat")
	w.Tick(`e7 runs "hat"`, "to store: partial; Segment 1.1 [e7]")
	w.Reply(store.Reply{})
	w.Tick(`to 8: Answer 1 "hat"`)
	return w
}

func TestARepeatedAskGetsTheSameAnswerAndRunsNoHandler(t *testing.T) {
	w := newWorldWithAnswer(t)
	w.ask(2, "order-17", "hat")
	w.Tick("to store: partial; Segment 1.2 [e7]")
	w.Reply(store.Reply{})
	w.Tick(`to 8: Answer 2 "hat"`)

	w.ask(3, "order-18", "hat")
	w.Tick(`e7 runs "hat"`, "to store: partial; Segment 1.3 [e7]")
}

func TestAKeyThatComesWithAnotherMessageIsRefused(t *testing.T) {
	w := newWorldWithAnswer(t)
	w.ask(2, "order-17", "boots")
	w.Tick("refusal: ask refused", "to 8: Answer 2 "+keyIsReused)
}

func TestAnAnswerIsKeptForADay(t *testing.T) {
	w := newWorldWithAnswer(t)
	e := w.entities[7]
	w.Skip(calls.AnswerLife - time.Minute)
	w.ask(2, "order-18", "boots")
	w.Tick(`e7 runs "boots"`, "to store: partial; Segment 1.2 [e7]")
	w.Assert(len(e.answers) == 2, "both answers are kept")

	w.Skip(time.Minute)
	w.ask(3, "order-19", "cape")
	w.Tick(`e7 runs "cape"`)
	w.Assert(len(e.answers) == 2 && e.answers[0].Key == "order-18", "only the first answer is forgotten")
}

func TestAPanicIsRememberedForAMinute(t *testing.T) {
	w := newWorldWithAnswer(t)
	w.entities[7].answers[0].Undone = true
	w.Skip(58 * time.Second)
	w.ask(2, "order-17", "hat")
	w.Tick("to store: partial; Segment 1.2 [e7]")
	w.Skip(2 * time.Second)
	w.ask(3, "order-17", "hat")
	w.Tick(`e7 runs "hat"`)
}

func TestAnEntityWithTooManyAnswersRefusesMoreForAMinute(t *testing.T) {
	w := newWorldWithAnswer(t)
	large := strings.Repeat("x", 128<<10)
	w.ask(2, "large-1", large)
	w.Tick("e7 runs (128 KiB)", "to store: partial; Segment 1.2 [e7]")
	w.ask(3, "large-2", large)
	w.Tick("e7 runs (128 KiB)")
	w.ask(4, "order-18", "boots")
	w.Tick("refusal: ask refused", "to 8: Answer 4 failed: the entity has been asked too much in the last minute")
	w.Skip(time.Minute)
	w.ask(5, "order-18", "boots")
	w.Tick(`e7 runs "boots"`)
}

func TestTheAnswersOfAnEntityThatHasDespawnedComeFromTheStore(t *testing.T) {
	w := newWorldWithAnswer(t)
	bequest := record.AppendAnswers(nil, w.entities[7].answers)
	delete(w.entities, 7)
	w.Receive(8, w.question(2, "order-17", "hat"), w.question(3, "order-17", "boots"), w.question(4, "order-18", "hat"))
	w.Tick("to store: partial; look up e7")
	w.replyWith(store.Found{Bequest: bequest})
	w.Tick("refusal: ask refused", `to 8: Answer 2 "hat"`, "to 8: Answer 3 "+keyIsReused, "to 8: Answer 4 "+isGone)
}

func TestAnswersPassToTheNextEntityThatHasAKey(t *testing.T) {
	w := newWorldWithAnswer(t)
	bequest := record.AppendAnswers(nil, w.entities[7].answers)
	w.Receive(8, &stream.Ask{Number: 2, Kind: "Party", Name: "red", Key: "order-18", Message: w.encode(w.spec, Question{"boots"})})
	w.Tick("to store: partial; look up Party red or make e9")
	w.replyWith(store.Found{Bequest: bequest})
	w.Tick("e9 would inherit the answer to order-17", "to store: partial; look up Party red or make e9")
	w.Assert(string(w.Request.Lookups[0].Bequest) == string(bequest), "the store is told which bequest the entity has")
}

func TestAMessageThatHasNoReplyCannotBeAsked(t *testing.T) {
	w := newWorld(t)
	w.Receive(8, &stream.Ask{Number: 1, ID: 7, Key: "k", Message: w.encode(w.spec, Greeting{"a"})})
	w.Tick("to 8: Answer 1 failed: the message is not one that can be asked")
}

func TestAGatewayOfAnotherBuildNumbersItsMessagesItsOwnWay(t *testing.T) {
	w := newWorld(t)
	w.spawn(7)
	next := w.meetNextBuild(8)
	w.Receive(8, &stream.Ask{Number: 1, ID: 7, Key: "k1", Message: w.encode(next, Greeting{"a"})})
	w.Receive(8, &stream.Ask{Number: 2, ID: 7, Key: "k2", Message: w.encode(next, Question{"hat"})})
	w.Tick("to 8: Answer 1 failed: the message is not one that can be asked")
	w.Tick(`e7 runs "hat"`, "to store: partial; Segment 1.1 [e7]")
	w.Reply(store.Reply{})
	w.Tick(`to 8: Answer 2 "hat"`)
}

func TestAnAskThatWasWithALostWorkerIsLeftForItsGatewayToRepeat(t *testing.T) {
	w := newWorld(t, 2)
	w.ghosts[7] = 2
	w.Receive(8, w.question(1, "k", "hat"))
	w.Tick(`to 2: Calls 1 ["hat" for e7]`)
	w.Lose(2)
	w.Tick("to store: whole")
	w.Assert(w.router.Empty(), "the ask is dropped")
}

func TestAWorkerThatIsStoppingDropsAsks(t *testing.T) {
	w := newWorld(t)
	w.spawn(7)
	w.Clock.Stop()
	w.ask(1, "k", "hat")
	w.Tick()
}

func TestAWorkerThatIsFullDropsAsks(t *testing.T) {
	w := newWorld(t, 2)
	w.spawn(7)
	large := w.router.Make(make([]byte, calls.MaxBytes))
	large.To = 6
	w.router.Enqueue(large)
	w.Tick("to 2: Where e6, round 1")
	w.ask(1, "k", "hat")
	w.Tick()
}
