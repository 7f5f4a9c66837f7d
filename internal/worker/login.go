package worker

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

// maxClaims leaves room for a session's ticket in a hello.
const maxClaims = 8 << 10

var errCannotAdmit = errors.New("the server could not let you in")

// Login is a client that asks to join, as the game's hook sees it.
type Login struct {
	Name, Account string
	Claims        map[string]any
	Address       netip.Addr
}

// LogIn asks the game about a client, on any goroutine. The error is for the client; report hears of the game's mistakes.
func (d *Definition) LogIn(ctx context.Context, login Login, report func(reason string, err error)) (who stream.Identity, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			report("panic", fmt.Errorf("%w: %v\n%s", ErrPanicked, cause, debug.Stack()))
			err = errCannotAdmit
		}
	}()
	claims, err := exactjson.Marshal(login.Claims)
	// The hook gets the claims as the later ones will, and in a map of its own.
	login.Claims = ReadClaims(string(claims))
	if err == nil && d.Admit != nil {
		if err := d.Admit(ctx, &login); err != nil {
			return who, err
		}
		claims, err = exactjson.Marshal(login.Claims)
	}
	if err == nil && len(claims) > maxClaims {
		err = fmt.Errorf("a client's claims take %d bytes, and the limit is %d", len(claims), maxClaims)
	}
	if err != nil {
		report("bad claims", err)
		return who, errCannotAdmit
	}
	who = stream.Identity{Name: login.Name, Account: login.Account}
	if len(login.Claims) > 0 {
		who.Claims = string(claims)
	}
	return who, (&protocol.JoinRequest{Name: who.Name, Account: who.Account}).Check()
}

// ReadClaims decodes an identity's claims. The map is never nil.
func ReadClaims(text string) (claims map[string]any) {
	_ = exactjson.Unmarshal([]byte(text), &claims) // there may be none
	if claims == nil {
		claims = map[string]any{}
	}
	return claims
}
