package throng

import (
	"context"
	"net/netip"
	"reflect"

	"github.com/throng/throng/internal/game"
	"github.com/throng/throng/internal/worker"
	"github.com/throng/throng/internal/worker/roster"
)

// Login is a client that asks to join, and has shown a good token or may be a guest.
type Login struct {
	// Name is up to 64 bytes of UTF-8. The client chooses it, unless a token that the shared key has signed gives a name.
	Name string
	// Account is the token's subject, and empty for a guest.
	Account string
	// Claims are all of the token's claims, as encoding/json reads them, so most numbers are float64. An integer that is 2^53 or more
	// from zero is an int64, or a uint64 if it is too large for that. Claims are no secret from the client.
	Claims map[string]any
	// Address is the client's address, or that of its proxy.
	Address netip.Addr
}

// OnAdmit sets the hook that accepts or refuses a client. An error refuses the client, which sees the error's text. What the hook
// changes in the login goes into the [Session], so a claim can say where a player is to be placed.
//
// The hook runs on the gateway, off the tick and for many clients at once, so it may ask a database. ctx ends after 5 s.
func (g *Game) OnAdmit(hook func(context.Context, *Login) error) {
	worker.DefinitionOf(g).Admit = func(ctx context.Context, login *game.Login) error { return hook(ctx, (*Login)(login)) }
}

// Session is a client, as the join and leave hooks see it.
type Session struct {
	Client Client
	// Name and Claims come from the [Login]. A claim that the admit hook set has the type that it would have had from a token.
	Name   string
	Claims map[string]any
	// Account is what the client's entities are stored under while the client is away. It is empty for a guest, whose entities despawn.
	Account string
}

// OnJoin sets the hook that gives a new client its avatar, with [SpawnFor], or its focus, with
// [World.SetFocus]. Without this hook, each client is a spectator at the origin. The hook does not run for an account
// whose entities have come back from the store. If the hook panics, the client is kicked.
func (g *Game) OnJoin(hook func(*World, Session)) { worker.DefinitionOf(g).Join = sessionHook(hook) }

// OnReturn sets the hook that runs in place of the join hook when an account's entities have come back.
func (g *Game) OnReturn(hook func(*World, Session)) {
	worker.DefinitionOf(g).Return = sessionHook(hook)
}

// OnLeave sets the hook that runs when a client has gone. It runs once for each time that the client has joined or returned,
// after a crash too. The client's entities are stored, or despawn, right afterwards, unless their OnAbandoned hook asks for time.
func (g *Game) OnLeave(hook func(*World, Session)) { worker.DefinitionOf(g).Leave = sessionHook(hook) }

// OnSessionCommand makes C a command that a client sends to its session. The client needs no avatar, so such a command can
// choose its character. An error refuses the command, and the client sees the error's text.
func OnSessionCommand[C, R any](g *Game, handler func(*World, Session, C) (R, error)) {
	run := func(w *worker.World, s roster.Who, command any) (any, error) {
		return handler(&tickOf(w, 0).World, sessionOf(s), *command.(*C))
	}
	worker.DefinitionOf(g).AddSessionCommand(reflect.TypeFor[C](), reflect.TypeFor[R](), run)
}

func sessionHook(hook func(*World, Session)) func(*worker.World, roster.Who) {
	return func(w *worker.World, s roster.Who) { hook(&tickOf(w, 0).World, sessionOf(s)) }
}

func sessionOf(s roster.Who) Session {
	return Session{Client: Client(s.Client), Name: s.Name, Claims: game.ReadClaims(s.Claims), Account: s.Account}
}
