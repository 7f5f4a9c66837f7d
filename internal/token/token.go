// Package token signs and checks the JWTs with which players join: those made with a shared key, and those of an
// OpenID Connect provider. It knows nothing of sessions.
package token

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/golang-jwt/jwt/v5"
)

const (
	// MaxBytes is the longest token.
	MaxBytes = 8 << 10
	// MinKey is the least that RFC 7518 allows for HS256.
	MinKey = 32
	// DefaultIssuer is the iss of tokens that are made with a shared key.
	DefaultIssuer = "throng"
)

// Config says whose tokens are good.
type Config struct {
	// Key has a shared key on each line that does not begin with #. The first signs, and any may have signed.
	Key    string
	Issuer string
	// Provider is the issuer's URL of an OpenID Connect provider.
	Provider string
	Audience string
	// Trouble, if set, hears why the provider's keys could not be fetched.
	Trouble func(error)
}

func (c *Config) keys() (keys []jwt.VerificationKey, _ error) {
	for line := range strings.Lines(c.Key) {
		switch key := strings.TrimSpace(line); {
		case key == "" || key[0] == '#':
		case strings.HasPrefix(key, "-----"):
			return nil, errors.New("a token key is a shared secret, and this is PEM; for a key pair, use --oidc-issuer")
		case strings.ContainsFunc(key, unicode.IsSpace):
			return nil, errors.New("a token key has a space in it; a comment needs a line of its own, after #")
		case len(key) < MinKey:
			return nil, fmt.Errorf("a token key has %d bytes, and needs %d or more random ones; `openssl rand -hex 32` makes one", len(key), MinKey)
		default:
			keys = append(keys, []byte(key))
		}
	}
	return keys, nil
}

// Sign makes a token for an account, with the shared key. Unless it is reusable, it has a jti.
func Sign(c Config, account string, expires time.Time, reusable bool, more map[string]any) (string, error) {
	keys, err := c.keys()
	if len(keys) == 0 {
		return "", cmp.Or(err, errors.New("there is no key to sign with"))
	}
	claims := jwt.MapClaims{"iss": cmp.Or(c.Issuer, DefaultIssuer), "aud": c.Audience, "sub": account, "exp": expires.Unix()}
	if !reusable {
		claims["jti"] = rand.Text()
	}
	for name := range more {
		if _, taken := claims[name]; taken {
			return "", fmt.Errorf("the claim %s is set already", name)
		}
	}
	maps.Copy(claims, more)
	text, err := jwt.NewWithClaims(jwt.SigningMethodHS256, claims).SignedString(keys[0])
	if len(text) > MaxBytes {
		return "", fmt.Errorf("the token would take %d bytes, and the limit is %d", len(text), MaxBytes)
	}
	return text, err
}

// Checker checks tokens, for any goroutine.
type Checker struct {
	config   Config
	keys     []jwt.VerificationKey
	provider *provider
}

// NewChecker asks the provider, if there is one, where its keys are. It returns nil if the config names no signer.
func NewChecker(ctx context.Context, config Config) (c *Checker, err error) {
	c = &Checker{config: config}
	if c.keys, err = config.keys(); err == nil && config.Provider != "" {
		c.provider, err = discover(ctx, config.Provider, config.Trouble)
	}
	if err == nil && config.Key != "" && len(c.keys) == 0 {
		err = errors.New("the token key has only comments")
	}
	if err != nil || len(c.keys) == 0 && c.provider == nil {
		return nil, err
	}
	return c, nil
}

// Proof is what a good token says.
type Proof struct {
	Account string
	Claims  map[string]any
	// Name and Once come only from a token of the shared key. A provider's name is a real one, and its tokens are made to be used again.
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
	switch algorithm, _ := t.Header["alg"].(string); {
	case t.Header["crit"] != nil:
		return p, errAlgorithm
	case algorithm == jwt.SigningMethodHS256.Name && len(c.keys) > 0:
		if _, err := parser.Parse(text, func(*jwt.Token) (any, error) { return jwt.VerificationKeySet{Keys: c.keys}, nil }); err != nil {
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
		if text, is := claims[name].(string); name != "jti" && text == "" || !is && claims[name] != nil {
			return fmt.Errorf("the token must have %s as a string", name)
		}
	}
	if expires, _ := claims.GetExpirationTime(); expires == nil || expires.Unix() > latest {
		return errors.New("the token must have exp as a number of seconds since 1970")
	}
	switch err := jwt.NewValidator(jwt.WithIssuer(issuer), jwt.WithAudience(audience)).Validate(claims); {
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
