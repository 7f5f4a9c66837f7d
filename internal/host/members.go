package host

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"

	"github.com/throng/throng/internal/directory"
	"github.com/throng/throng/internal/host/httpd"
)

// getCosts tells the process that places the cells what this worker's cells have cost.
func (c *cluster) getCosts(w http.ResponseWriter, _ *http.Request) {
	var costs []directory.Cost
	if seat := c.seat.Load(); seat != nil {
		costs = seat.Costs()
	}
	httpd.WriteJSON(w, http.StatusOK, costs)
}

// Members returns the live nodes, as far as this process knows.
func (c *cluster) Members() []directory.Member {
	if seat := c.seat.Load(); seat != nil {
		return seat.View().Members
	}
	return nil
}

// Ask returns another process's answer, whatever its status.
func (c *cluster) Ask(ctx context.Context, m directory.Member, method, path string, body []byte) (status int, answer []byte, _ error) {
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

// Get asks another process for some JSON.
func (c *cluster) Get(ctx context.Context, m directory.Member, path string, into any) error {
	_, answer, err := c.Ask(ctx, m, http.MethodGet, path, nil)
	if err != nil {
		return err
	}
	return json.Unmarshal(answer, into)
}

func (c *cluster) askCosts(ctx context.Context, m directory.Member) (costs []directory.Cost, err error) {
	err = c.Get(ctx, m, "/costs", &costs)
	return costs, err
}

// LinkBreaks counts the connections to other processes that have failed.
func (c *cluster) LinkBreaks() uint64 { return c.port.Breaks.Load() }
