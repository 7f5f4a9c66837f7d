package game

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"runtime/debug"

	"github.com/throng/throng/internal/exactjson"
	"github.com/throng/throng/internal/protocol"
	"github.com/throng/throng/internal/stream"
)

// maxClaims limits the bytes of a client's claims. It leaves room for a session's ticket in a hello.
const maxClaims = 8 << 10

// ErrCannotAdmit is what a client is told when a mistake of the game's keeps it out.
var ErrCannotAdmit = errors.New("the server could not let you in")

// Login is a client that asks to join, as the game's hook sees it.
type Login struct {
	Name, Account string
	Claims        map[string]any
	Address       netip.Addr
}

// LogIn asks the game about a client, on any goroutine. The error is for the client, and report hears of the game's mistakes.
func (s *Spec) LogIn(ctx context.Context, login Login, report func(reason string, err error)) (who stream.Identity, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			report("panic", fmt.Errorf("%w: %v\n%s", ErrPanicked, cause, debug.Stack()))
			err = ErrCannotAdmit
		}
	}()
	claims, err := exactjson.Marshal(login.Claims)
	// The admit hook gets the claims as the later hooks will, and in a map of its own.
	login.Claims = ReadClaims(string(claims))
	if err == nil && s.Admit != nil {
		if err := s.Admit(ctx, &login); err != nil {
			return who, err
		}
		claims, err = exactjson.Marshal(login.Claims)
	}
	if err == nil && len(claims) > maxClaims {
		err = fmt.Errorf("a client's claims take %d bytes, and the limit is %d", len(claims), maxClaims)
	}
	if err != nil {
		report("bad claims", err)
		return who, ErrCannotAdmit
	}

	who = stream.Identity{Name: login.Name, Account: login.Account}
	if len(login.Claims) > 0 {
		who.Claims = string(claims)
	}
	request := protocol.JoinRequest{Name: who.Name, Account: who.Account}
	return who, request.Check()
}

// ReadClaims decodes an identity's claims. The map is never nil.
func ReadClaims(text string) (claims map[string]any) {
	_ = exactjson.Unmarshal([]byte(text), &claims) // there may be no claims
	if claims == nil {
		claims = map[string]any{}
	}
	return claims
}
