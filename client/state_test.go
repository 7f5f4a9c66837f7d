package client

import "testing"

var stateNames = [...]string{"joining", "justJoined", "connected", "moving", "reconnecting", "reconnectingToMove", "closed"}

func TestEveryStateAnswersEveryTrigger(t *testing.T) {
	triggerNames := [...]string{"updateBegan", "welcomed", "askedToMove", "moveEnded", "connectionLost", "ended"}
	// A trigger that a row leaves out must change nothing.
	changes := [len(stateNames)]map[trigger]state{
		joining:            {welcomed: justJoined, ended: closed},
		justJoined:         {updateBegan: connected, connectionLost: reconnecting, ended: closed},
		connected:          {askedToMove: moving, connectionLost: reconnecting, ended: closed},
		moving:             {connectionLost: reconnectingToMove, moveEnded: connected, ended: closed},
		reconnecting:       {welcomed: connected, ended: closed},
		reconnectingToMove: {welcomed: moving, moveEnded: reconnecting, ended: closed},
		closed:             {},
	}
	for from := range closed + 1 {
		for cause := range ended + 1 {
			want, listed := changes[from][cause]
			if !listed {
				want = from
			}
			if got := from.next(cause); got != want {
				t.Errorf("%s after %s: got %s, want %s", stateNames[from], triggerNames[cause], stateNames[got], stateNames[want])
			}
		}
	}
}

func TestWhatAClientDoesInEachState(t *testing.T) {
	type conduct struct{ awaitsWelcome, holdsCommands, reconnecting bool }
	for s, want := range [len(stateNames)]conduct{
		joining:            {awaitsWelcome: true},
		justJoined:         {},
		connected:          {},
		moving:             {holdsCommands: true},
		reconnecting:       {awaitsWelcome: true, reconnecting: true},
		reconnectingToMove: {awaitsWelcome: true, holdsCommands: true, reconnecting: true},
		closed:             {},
	} {
		c := &Client{state: state(s)}
		got := conduct{awaitsWelcome: c.state.awaitsWelcome(), holdsCommands: c.state.holdsCommands(), reconnecting: c.Reconnecting()}
		if got != want {
			t.Errorf("%s: got %+v, want %+v", stateNames[s], got, want)
		}
	}
}
