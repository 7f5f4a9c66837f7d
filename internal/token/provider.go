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

func discover(ctx context.Context, issuer string, trouble func(error)) (*provider, error) {
	var found struct {
		Keys string `json:"jwks_uri"`
	}
	err := checkSecure(issuer)
	if err == nil {
		var described *oidc.Provider
		if described, err = oidc.NewProvider(oidc.ClientContext(ctx, &http.Client{Timeout: fetchPatience}), issuer); err == nil {
			err = errors.Join(described.Claims(&found), checkSecure(found.Keys))
		}
	}
	p := &provider{keysURL: found.Keys, fetcher: fetcher{trouble: trouble}}
	if err == nil {
		err = p.fetcher.fetch(ctx, found.Keys)
	}
	if err != nil {
		return nil, fmt.Errorf("the OpenID Connect provider: %.300s", strings.Join(strings.Fields(err.Error()), " ")) // it may quote a whole page
	}
	return p, nil
}

func checkSecure(address string) error {
	if u, err := url.Parse(address); err != nil || u.Scheme != "https" && (u.Scheme != "http" || !transport.IsLoopback(u.Host)) {
		return fmt.Errorf("%q is not an https URL", address)
	}
	return nil
}

func (p *provider) verify(ctx context.Context, text string) error {
	p.mu.Lock()
	if time.Since(p.since) > keyLife {
		p.keys = oidc.NewRemoteKeySet(oidc.ClientContext(context.Background(), &http.Client{Transport: &p.fetcher}), p.keysURL)
		p.since = time.Now()
	}
	keys := p.keys
	p.mu.Unlock()
	if _, err := keys.VerifySignature(ctx, text); err != nil {
		return errSignature
	}
	return nil
}

// fetcher answers with the provider's last good answer, if that is recent or there is no better.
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
	response, err := (&http.Client{Timeout: fetchPatience}).Do(request)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	var set struct{ Keys []json.RawMessage }
	body, err := io.ReadAll(io.LimitReader(response.Body, 1<<20))
	if err != nil || response.StatusCode != http.StatusOK || json.Unmarshal(body, &set) != nil || len(set.Keys) == 0 {
		return fmt.Errorf("%s answers %s, with no keys", address, response.Status)
	}
	f.body = body
	return nil
}
