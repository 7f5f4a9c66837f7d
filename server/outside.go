package server

import (
	"context"
	"net/http"

	"github.com/throng/throng"
	"github.com/throng/throng/internal/host"
	"github.com/throng/throng/internal/worker"
)

// Route adds a route of the game's to the admin address of each gateway, behind the admin token. pattern is one of [http.ServeMux]'s.
func Route(game *throng.Game, pattern string, handler func(s *Server, w http.ResponseWriter, r *http.Request)) {
	d := worker.DefinitionOf(game)
	handle := func(h *host.Host, w http.ResponseWriter, r *http.Request) { handler(&Server{host: h}, w, r) }
	d.Routes = append(d.Routes, host.Route{Pattern: pattern, Handle: handle})
}

// Ask has an entity handle a message with its [throng.OnAsk] handler, and waits until that is durable. A stored entity is loaded for it.
// reply points to a value of the handler's reply type, or is nil.
//
// key is an idempotency key. For a day, an entity that is asked with the same one again gives its first answer, and does nothing. So if ctx
// ends first, ask again with that key.
func (s *Server) Ask(ctx context.Context, target throng.Target, key string, message, reply any) error {
	return s.host.Ask(ctx, target, key, message, reply)
}
