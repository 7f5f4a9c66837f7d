package game

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/throng/throng/internal/stream"
)

func TestWhatAClientAndTheGameAreToldOfARefusedLogin(t *testing.T) {
	for name, c := range map[string]struct {
		admit          func(*Login)
		refusal        error
		told, reported string
	}{
		"the hook refuses":        {admit: func(*Login) {}, refusal: errors.New("banned"), told: "banned"},
		"the hook panics":         {admit: func(*Login) { panic("secret") }, told: ErrCannotAdmit.Error(), reported: "panic"},
		"the claims are not JSON": {admit: func(l *Login) { l.Claims["f"] = func() {} }, told: ErrCannotAdmit.Error(), reported: "bad claims"},
		"the claims are too long": {admit: func(l *Login) { l.Claims["s"] = strings.Repeat("a", maxClaims) }, told: ErrCannotAdmit.Error(), reported: "bad claims"},
		"the name is unprintable": {admit: func(l *Login) { l.Name = "a\nb" }, told: "the name"},
	} {
		s := newSpec()
		s.Admit = func(_ context.Context, l *Login) error {
			c.admit(l)
			return c.refusal
		}
		var reported string
		_, err := s.LogIn(t.Context(), Login{Name: "ann"}, func(reason string, _ error) { reported += reason })
		expectError(t, name, err, c.told)
		expect(t, name+": reported", reported, c.reported)
	}
}

func TestTheAdmitHookChangesACopyOfTheLogin(t *testing.T) {
	s := newSpec()
	s.Admit = func(_ context.Context, l *Login) error {
		l.Account = "ann@sea"
		l.Claims["role"] = "admin"
		return nil
	}
	claims := map[string]any{"role": "guest"}
	who, err := s.LogIn(t.Context(), Login{Name: "ann", Claims: claims}, nil)
	expectError(t, "LogIn", err, "")
	expect(t, "identity", who, stream.Identity{Name: "ann", Account: "ann@sea", Claims: `{"role":"admin"}`})
	expect(t, "the caller's claims", claims["role"], "guest")
}
