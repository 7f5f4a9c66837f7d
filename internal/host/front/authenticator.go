package front

import (
	"cmp"
	"context"
	"errors"
	"net/http"

	"github.com/throng/throng/internal/host/httpd"
	"github.com/throng/throng/internal/protocol"
	"github.com/throng/throng/internal/token"
)

// authenticator decides who a client is.
type authenticator struct {
	tokens *token.Checker // nil if no token is taken
	// local is for a server that only its own machine can reach, and that takes no tokens. A client there may be a guest.
	local bool
	// publicPages says that another site's page may join. A browser on this machine runs that page, so a local client may be a stranger.
	publicPages bool
	guests      bool
}

func newAuthenticator(ctx context.Context, config *Config) (*authenticator, error) {
	tokens := config.Tokens
	tokens.Audience = cmp.Or(tokens.Audience, config.Game.Schema.Game)
	tokens.Trouble = func(err error) {
		config.Faults.Warn("login provider away", "the provider's keys cannot be fetched, so the last ones stand", "error", err)
	}
	checker, err := token.NewChecker(ctx, tokens)
	if err != nil {
		return nil, httpd.AccessError{Err: err}
	}
	return &authenticator{
		tokens:      checker,
		local:       config.isLocal() && !config.takesTokens(),
		publicPages: config.hasPublicPages(),
		guests:      config.Guests,
	}, nil
}

// prove returns what a request proves about its client. A guest proves nothing, and is not refused for that.
func (a *authenticator) prove(r *http.Request, request *protocol.JoinRequest) (proof token.Proof, _ *refusal) {
	var err error
	switch {
	case request.Token != "" && a.tokens == nil:
		err = errors.New("this server has no key to check a token with")
	case request.Token != "":
		proof, err = a.tokens.Check(r.Context(), request.Token)
	case a.local && a.publicPages && request.Account != "":
		err = errors.New("an account needs a token, since --origins lets in another site's page")
	case a.local && httpd.Direct(r):
		proof.Account = request.Account
	case !a.guests:
		err = errors.New("this server takes no guests, so a token is needed")
	case request.Account != "":
		err = errors.New("an account needs a token")
	}
	if err != nil {
		return proof, &refusal{status: http.StatusUnauthorized, reason: "bad token", error: err}
	}
	return proof, nil
}
