package loop_test

import (
	"testing"
	"time"

	"github.com/throng/throng/internal/directory"
	"github.com/throng/throng/internal/loop"
)

func TestHowAGatewayLeaves(t *testing.T) {
	type facts = loop.GatewayFacts
	type step struct {
		ms     time.Duration
		facts  facts
		action loop.GatewayAction
		state  loop.State
	}
	for name, steps := range map[string][]step{
		"with the whole world, it ends the sessions at once": {
			{0, facts{Together: true, Clients: 3}, loop.EndSessions, loop.Done},
			{1, facts{Together: true}, loop.Continue, loop.Done},
		},
		"from a cluster, it waits for its clients and then for the workers": {
			{0, facts{Clients: 2}, loop.Drain, loop.Draining},
			{100, facts{Clients: 1}, loop.Continue, loop.Draining},
			{200, facts{}, loop.DropConnections, loop.Flushing},
			{210, facts{Untaken: 9}, loop.Continue, loop.Flushing},
			{220, facts{}, loop.Continue, loop.Done},
		},
		"it tells the directory even if it has no clients": {
			{0, facts{}, loop.Drain, loop.Draining},
		},
		"it waits eight seconds for a client, and one for a worker": {
			{0, facts{Clients: 1}, loop.Drain, loop.Draining},
			{8000, facts{Clients: 1}, loop.Continue, loop.Draining},
			{8001, facts{Clients: 1}, loop.DropConnections, loop.Flushing},
			{9000, facts{Untaken: 9}, loop.Continue, loop.Flushing},
			{9001, facts{Untaken: 9}, loop.Continue, loop.Done},
		},
		"a failure skips the drain": {
			{0, facts{Failed: true, Clients: 5}, loop.DropConnections, loop.Flushing},
		},
		"without a lease it does not flush": {
			{0, facts{Clients: 5}, loop.Drain, loop.Draining},
			{1, facts{Failed: true, Clients: 5, Lease: directory.ErrExpired}, loop.DropConnections, loop.Done},
		},
	} {
		var g loop.Gateway
		for _, s := range steps {
			action := g.Leave(s.ms*time.Millisecond, s.facts)
			if action != s.action || g.State() != s.state {
				t.Errorf("%s: at %d ms it did %d and is %v, want %d and %v", name, s.ms, action, g.State(), s.action, s.state)
			}
		}
	}
}
