package transport

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"

	"github.com/throng/throng/internal/protocol"
)

// Join asks a gateway how to connect. It also returns the URL that answered, to which the URLs in the answer are relative.
func Join(ctx context.Context, web *http.Client, joinURL string, ask protocol.JoinRequest) (answer protocol.JoinResponse, from *url.URL, err error) {
	if err := ask.Check(); err != nil {
		return answer, nil, err
	}
	body, _ := json.Marshal(ask) // strings always encode
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, joinURL, bytes.NewReader(body))
	if err != nil {
		return answer, nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Close = true // there is no second request to keep the connection for
	response, err := web.Do(request)
	if err != nil {
		return answer, nil, err
	}
	defer func() { _ = response.Body.Close() }()
	err = json.NewDecoder(io.LimitReader(response.Body, 64<<10)).Decode(&answer)
	switch {
	case answer.Error != "":
		return answer, nil, &RefusedError{Status: response.StatusCode, Reason: answer.Error}
	case err != nil || response.StatusCode != http.StatusOK:
		return answer, nil, fmt.Errorf("the answer (%s) is not a Throng server's", response.Status)
	}
	return answer, response.Request.URL, nil
}

// RefusedError is a gateway's answer to a join that it refuses.
type RefusedError struct {
	Status int
	Reason string
}

func (e *RefusedError) Error() string { return e.Reason }

// Final reports whether asking again would be no use.
func (e *RefusedError) Final() bool {
	return e.Status == http.StatusUnauthorized || e.Status == http.StatusForbidden
}
