package host

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"sync"

	"github.com/throng/throng/internal/directory"
	"github.com/throng/throng/internal/wire"
)

// routes are what other processes ask of this one.
func (c *cluster) routes() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /costs", func(w http.ResponseWriter, _ *http.Request) {
		var costs []directory.Cost
		if seat := c.seat.Load(); seat != nil {
			costs = seat.Costs()
		}
		writeJSON(w, http.StatusOK, costs)
	})
	mux.HandleFunc("GET /report", func(w http.ResponseWriter, r *http.Request) {
		writeJSON(w, http.StatusOK, c.report(r.Context(), depth(r.URL.Query().Get("depth"))))
	})
	if c.front != nil {
		mux.HandleFunc("GET /api/explain", c.explainHere)
		mux.HandleFunc("GET /api/settings", c.settingsHere)
		mux.HandleFunc("PATCH /api/settings", c.changeHere)
	}
	return mux
}

// members returns the live nodes, as far as this process knows.
func (c *cluster) members() []directory.Member {
	if seat := c.seat.Load(); seat != nil {
		return seat.View().Members
	}
	return nil
}

// ask returns another process's answer, whatever its status.
func (c *cluster) ask(ctx context.Context, m directory.Member, method, path string, body []byte) (status int, answer []byte, _ error) {
	request, err := http.NewRequestWithContext(ctx, method, "https://"+m.Link+path, bytes.NewReader(body))
	if err != nil {
		return 0, nil, err
	}
	response, err := c.port.Client.Do(request)
	if err != nil {
		return 0, nil, fmt.Errorf("node %d does not answer: %w", m.Node, err)
	}
	defer func() { _ = response.Body.Close() }()
	answer, err = io.ReadAll(response.Body)
	return response.StatusCode, answer, err
}

func (c *cluster) get(ctx context.Context, m directory.Member, path string, into any) error {
	_, answer, err := c.ask(ctx, m, http.MethodGet, path, nil)
	return cmp.Or(err, json.Unmarshal(answer, into))
}

func (c *cluster) askCosts(ctx context.Context, m directory.Member) (costs []directory.Cost, err error) {
	err = c.get(ctx, m, "/costs", &costs)
	return costs, err
}

// reports asks every process at once, and names those that do not answer.
func (c *cluster) reports(ctx context.Context, d depth) (all []report, silent []string) {
	patience := askPatience
	if d == withEntities {
		patience *= 10
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	members := c.members()
	answers := make([]report, len(members))
	errs := make([]error, len(members))
	var asking sync.WaitGroup
	for i, m := range members {
		asking.Go(func() { errs[i] = c.get(ctx, m, "/report?depth="+string(d), &answers[i]) })
	}
	asking.Wait()
	for i, m := range members {
		if errs[i] != nil || !answers[i].isOf(m.Node) {
			silent = append(silent, fmt.Sprint(m.Node))
		} else {
			all = append(all, answers[i])
		}
	}
	return all, silent
}

// relay passes on the answer of the gateways that are picked: the first refusal, or else the last.
func (c *cluster) relay(w http.ResponseWriter, r *http.Request, pick func(wire.Node) bool, body []byte, paths ...string) {
	status := http.StatusServiceUnavailable
	answer := []byte(`{"error": "the cluster has no gateway"}`)
asking:
	for _, path := range paths {
		for _, m := range c.members() {
			if !m.Gateway || !pick(m.Node) {
				continue
			}
			ctx, cancel := context.WithTimeout(r.Context(), patience)
			var err error
			status, answer, err = c.ask(ctx, m, r.Method, path, body)
			cancel()
			if err != nil {
				writeError(w, http.StatusBadGateway, err)
				return
			}
			if status != http.StatusOK || r.Method == http.MethodGet {
				break asking
			}
		}
	}
	writeJSON(w, status, json.RawMessage(answer))
}
