package transport

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"

	"github.com/throng/throng/internal/protocol"
)

// Join asks a gateway how to connect. It also returns the URL that answered, to which the answer's are relative.
func Join(ctx context.Context, joinURL string, ask protocol.JoinRequest) (answer protocol.JoinResponse, from *url.URL, err error) {
	if err := ask.Check(); err != nil {
		return answer, nil, err
	}
	body, _ := json.Marshal(ask) // a string always can be
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, joinURL, bytes.NewReader(body))
	if err != nil {
		return answer, nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Close = true // there is no second request to keep the connection for
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return answer, nil, err
	}
	defer func() { _ = response.Body.Close() }()
	switch err := json.NewDecoder(io.LimitReader(response.Body, 64<<10)).Decode(&answer); {
	case answer.Error != "":
		return answer, nil, errors.New(answer.Error)
	case err != nil || response.StatusCode != http.StatusOK:
		return answer, nil, fmt.Errorf("the answer (%s) is not a Throng server's", response.Status)
	}
	return answer, response.Request.URL, nil
}
