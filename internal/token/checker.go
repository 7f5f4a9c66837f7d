package token

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/golang-jwt/jwt/v5"
)

// Checker checks tokens, for any goroutine.
type Checker struct {
	config   Config
	keys     []jwt.VerificationKey
	provider *provider
}

// NewChecker asks the provider, if there is one, where its keys are. It returns nil if the config names no signer.
func NewChecker(ctx context.Context, config Config) (*Checker, error) {
	keys, err := config.keys()
	if err != nil {
		return nil, err
	}
	c := &Checker{config: config, keys: keys}
	if config.Provider != "" {
		c.provider, err = discover(ctx, config.Provider, config.Trouble)
		if err != nil {
			return nil, err
		}
	}
	if config.Key != "" && len(keys) == 0 {
		return nil, errors.New("the token key has only comments")
	}
	if len(keys) == 0 && c.provider == nil {
		return nil, nil
	}
	return c, nil
}

// Proof is what a good token says.
type Proof struct {
	Account string
	Claims  map[string]any
	// Name and Once come only from a token of the shared key. The name that a provider gives is a person's real name, and a provider's tokens are made to be used again.
	Name, Once string
	Expires    time.Time
}

var (
	errMalformed = errors.New("the token is not a JWT")
	errSignature = errors.New("the token's signature is wrong")
	errAlgorithm = errors.New("the token's algorithm is not one that this server takes")
)

// Check returns an error that may be shown to the bearer, and has nothing of the token in it.
func (c *Checker) Check(ctx context.Context, text string) (p Proof, err error) {
	if len(text) > MaxBytes {
		return p, fmt.Errorf("the token takes %d bytes, and the limit is %d", len(text), MaxBytes)
	}
	claims := jwt.MapClaims{}
	issuer := cmp.Or(c.config.Issuer, DefaultIssuer)
	parser := jwt.NewParser(jwt.WithStrictDecoding(), jwt.WithoutClaimsValidation(), jwt.WithJSONNumber())
	t, _, err := parser.ParseUnverified(text, claims)
	if errors.Is(err, jwt.ErrTokenMalformed) {
		return p, errMalformed
	}
	// The algorithm only chooses between two sets of keys that have nothing in common. No extension is understood.
	algorithm, _ := t.Header["alg"].(string)
	switch {
	case t.Header["crit"] != nil:
		return p, errAlgorithm
	case algorithm == jwt.SigningMethodHS256.Name && len(c.keys) > 0:
		sharedKeys := func(*jwt.Token) (any, error) { return jwt.VerificationKeySet{Keys: c.keys}, nil }
		if _, err := parser.Parse(text, sharedKeys); err != nil {
			return p, errSignature
		}
		p.Name, _ = claims["name"].(string)
		p.Once, _ = claims["jti"].(string)
	case c.provider != nil && slices.Contains(providerAlgorithms, algorithm):
		if err := c.provider.verify(ctx, text); err != nil {
			return p, err
		}
		issuer = c.config.Provider
	default:
		return p, errAlgorithm
	}
	if err := validate(claims, issuer, c.config.Audience); err != nil {
		return Proof{}, err
	}
	expires, _ := claims.GetExpirationTime()
	p.Account = claims["sub"].(string)
	p.Claims = claims
	p.Expires = expires.Time
	return p, nil
}

func validate(claims jwt.MapClaims, issuer, audience string) error {
	// A time in milliseconds is beyond this, and would never come.
	const latest = 100_000_000_000
	for _, name := range []string{"iss", "sub", "jti"} {
		text, isText := claims[name].(string)
		missing := name != "jti" && text == ""
		mistyped := !isText && claims[name] != nil
		if missing || mistyped {
			return fmt.Errorf("the token must have %s as a string", name)
		}
	}
	if expires, _ := claims.GetExpirationTime(); expires == nil || expires.Unix() > latest {
		return errors.New("the token must have exp as a number of seconds since 1970")
	}
	validator := jwt.NewValidator(jwt.WithIssuer(issuer), jwt.WithAudience(audience))
	err := validator.Validate(claims)
	switch {
	case errors.Is(err, jwt.ErrTokenExpired):
		return errors.New("the token has expired")
	case errors.Is(err, jwt.ErrTokenNotValidYet):
		return errors.New("the token is not valid yet")
	case errors.Is(err, jwt.ErrTokenInvalidIssuer):
		return errors.New("the token is from another issuer")
	case errors.Is(err, jwt.ErrTokenInvalidAudience):
		return errors.New("the token is for another audience")
	case err != nil:
		return errors.New("the token must have aud as a string or a list, and any nbf as a number")
	}
	return nil
}
