package token

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"

	"github.com/throng/throng/internal/transport"
)

const (
	// fetchEvery limits how often keys are asked for, since every forged token would otherwise cost the provider a request.
	fetchEvery = 5 * time.Second
	// keyLife is how long a key is trusted after the provider has withdrawn it.
	keyLife       = 10 * time.Minute
	fetchPatience = 5 * time.Second
)

var providerAlgorithms = []string{oidc.RS256, oidc.RS384, oidc.RS512, oidc.PS256, oidc.PS384, oidc.PS512, oidc.ES256, oidc.ES384, oidc.ES512, oidc.EdDSA}

type provider struct {
	keysURL string
	fetcher fetcher

	mu    sync.Mutex
	keys  *oidc.RemoteKeySet
	since time.Time
}

// discover asks a provider where its keys are, and fetches them.
func discover(ctx context.Context, issuer string, trouble func(error)) (*provider, error) {
	keysURL, err := findKeys(ctx, issuer)
	p := &provider{keysURL: keysURL, fetcher: fetcher{trouble: trouble}}
	if err == nil {
		err = p.fetcher.fetch(ctx, keysURL)
	}
	if err != nil {
		// The error may quote a whole page.
		oneLine := strings.Join(strings.Fields(err.Error()), " ")
		return nil, fmt.Errorf("the OpenID Connect provider: %.300s", oneLine)
	}
	return p, nil
}

// findKeys returns the URL of a provider's keys.
func findKeys(ctx context.Context, issuer string) (string, error) {
	if err := checkSecure(issuer); err != nil {
		return "", err
	}
	ctx = oidc.ClientContext(ctx, &http.Client{Timeout: fetchPatience})
	described, err := oidc.NewProvider(ctx, issuer)
	if err != nil {
		return "", err
	}
	var found struct {
		Keys string `json:"jwks_uri"`
	}
	err = described.Claims(&found)
	return found.Keys, errors.Join(err, checkSecure(found.Keys))
}

func checkSecure(address string) error {
	u, err := url.Parse(address)
	secure := err == nil && (u.Scheme == "https" || u.Scheme == "http" && transport.IsLoopback(u.Host))
	if !secure {
		return fmt.Errorf("%q is not an https URL", address)
	}
	return nil
}

func (p *provider) verify(ctx context.Context, text string) error {
	p.mu.Lock()
	if time.Since(p.since) > keyLife {
		throughFetcher := oidc.ClientContext(context.Background(), &http.Client{Transport: &p.fetcher})
		p.keys = oidc.NewRemoteKeySet(throughFetcher, p.keysURL)
		p.since = time.Now()
	}
	keys := p.keys
	p.mu.Unlock()
	if _, err := keys.VerifySignature(ctx, text); err != nil {
		return errSignature
	}
	return nil
}

// fetcher answers with the provider's last good answer, if that answer is recent or the provider gives no better.
type fetcher struct {
	trouble func(error)

	mu    sync.Mutex
	tried time.Time
	body  []byte
}

func (f *fetcher) RoundTrip(r *http.Request) (*http.Response, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if time.Since(f.tried) > fetchEvery {
		if err := f.fetch(r.Context(), r.URL.String()); err != nil && f.trouble != nil {
			f.trouble(err)
		}
	}
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(bytes.NewReader(f.body))}, nil
}

func (f *fetcher) fetch(ctx context.Context, address string) error {
	defer func() { f.tried = time.Now() }()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return err
	}
	web := &http.Client{Timeout: fetchPatience}
	response, err := web.Do(request)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(io.LimitReader(response.Body, 1<<20))
	if err != nil || response.StatusCode != http.StatusOK || !hasKeys(body) {
		return fmt.Errorf("%s answers %s, with no keys", address, response.Status)
	}
	f.body = body
	return nil
}

// hasKeys reports whether some JSON is a key set with at least one key.
func hasKeys(body []byte) bool {
	var set struct{ Keys []json.RawMessage }
	err := json.Unmarshal(body, &set)
	return err == nil && len(set.Keys) > 0
}
