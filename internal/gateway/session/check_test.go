package session

import (
	"testing"

	. "github.com/throng/throng/internal/gateway/gatewaytest"
	"github.com/throng/throng/internal/wire"
)

func TestCheckFindsEachBrokenInvariant(t *testing.T) {
	sound := func(t *testing.T) *player { return newScript(t, here, 1).playing("ada", 7) }
	check := func(p *player) error { return p.s.table.Check() }
	CheckFinds(t, sound, check, map[string]func(*player){
		"is not indexed":       func(p *player) { clear(p.s.table.byID) },
		"and 2 are indexed":    func(p *player) { p.s.table.byID[p.id+1] = p.client },
		"has an id":            func(p *player) { p.client.phase = awaitingHello },
		"has an adoption":      func(p *player) { p.client.phase = adopting },
		"has a peer":           func(p *player) { p.client.link = away },
		"has a cause":          func(p *player) { p.client.link = failed },
		"more commands out":    func(p *player) { p.client.commands.unanswered++ },
		"counts inputs":        func(p *player) { p.client.inputs.forwarded += keptInputs + 1 },
		"out of order":         func(p *player) { p.client.subscriptions = []wire.EntityID{2, 1} },
		"has been denied":      func(p *player) { *p.client = Client{phase: refused, peer: p} },
		"away with no session": func(p *player) { *p.client = Client{link: away} },
	})
}
