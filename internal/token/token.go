// Package token signs and checks the JWTs with which players join: those made with a shared key, and those of an
// OpenID Connect provider. It knows nothing of sessions.
package token

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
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
	// Key has a shared key on each line that does not begin with #. The first key signs, and a token may have been signed with any of them.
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
		key := strings.TrimSpace(line)
		switch {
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

// Sign makes a token for an account, with the shared key. Unless the token is reusable, it has a jti.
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
