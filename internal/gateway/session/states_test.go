package session

import "testing"

// testMachine compares a transition function with a table of every state. An event that a row leaves out must change nothing.
func testMachine[State, Event ~uint8](t *testing.T, next func(State, Event) State, lastState State, lastEvent Event, table map[State]map[Event]State) {
	t.Helper()
	for state := range lastState + 1 {
		for event := range lastEvent + 1 {
			want, changes := table[state][event]
			if !changes {
				want = state
			}
			if got := next(state, event); got != want {
				t.Errorf("event %d takes state %d to %d, want %d", event, state, got, want)
			}
		}
	}
}

func TestLinkTransitions(t *testing.T) {
	testMachine(t, link.next, awayClosed, suspended, map[link]map[linkEvent]link{
		connected:   {transportFailed: failed, sessionTaken: failed, closeAsked: closed},
		failed:      {closeAsked: closed, suspended: away},
		closed:      {},
		away:        {sessionTaken: awayDropped, closeAsked: awayClosed},
		awayDropped: {closeAsked: awayClosed},
		awayClosed:  {},
	})
}

func TestPhaseTransitions(t *testing.T) {
	testMachine(t, phase.next, released, sessionDenied, map[phase]map[phaseEvent]phase{
		awaitingHello: {sessionGiven: joined, sessionClaimed: adopting, sessionDenied: refused},
		adopting:      {adoptionDone: joined, startedOver: awaitingHello, sessionDenied: refused},
		joined:        {welcomeSent: playing, startedOver: awaitingHello, sessionDenied: refused},
		playing:       {sessionDenied: released},
		refused:       {},
		released:      {},
	})
}

func TestGreetingTransitions(t *testing.T) {
	testMachine(t, greeting.next, lostEntityBeforeGreeting, lossReviewed, map[greeting]map[greetingEvent]greeting{
		awaitingGreeting:         {joinHookRan: greeted, entityLost: lostEntityBeforeGreeting},
		greeted:                  {joinAnnounced: awaitingGreeting, entityLost: lostEntityInCrash},
		lostEntityInCrash:        {joinAnnounced: awaitingGreeting, lossReviewed: greeted},
		lostEntityBeforeGreeting: {joinAnnounced: awaitingGreeting, joinHookRan: lostEntityInCrash, lossReviewed: awaitingGreeting},
	})
}
