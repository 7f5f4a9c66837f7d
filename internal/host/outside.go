package host

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/throng/throng/internal/stream"
)

// Route is one of the game's own, on the admin address.
type Route struct {
	Pattern string
	Handle  func(*Host, http.ResponseWriter, *http.Request)
}

// addRoutes turns the mux's panic at a bad pattern into an error.
func (h *Host) addRoutes(mux *http.ServeMux) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("a route of the game's: %v", cause)
		}
	}()
	for i := 0; h.front != nil && i < len(h.game.Routes); i++ {
		route := h.game.Routes[i].(Route)
		mux.HandleFunc(route.Pattern, func(w http.ResponseWriter, r *http.Request) { route.Handle(h, w, r) })
	}
	return nil
}

var errStopped = errors.New("the gateway has stopped, so the call may or may not have run")

// Ask makes a call from outside, through this process's gateway.
func (h *Host) Ask(ctx context.Context, target any, key string, message, reply any) error {
	ask, read, err := h.game.NewAsk(target, key, message, reply)
	if err != nil {
		return err
	}
	f := h.front
	answered := make(chan error, 1)
	f.mu.Lock()
	over := f.over
	cancel, err := f.gateway.Ask(ask, func(a stream.Answer) { answered <- read(a) })
	f.mu.Unlock()
	if err != nil {
		return err
	}
	defer func() {
		f.mu.Lock()
		defer f.mu.Unlock()
		cancel()
	}()
	select {
	case err := <-answered:
		return err
	case <-over:
		return errStopped
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
