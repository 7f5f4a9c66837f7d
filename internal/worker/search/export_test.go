package search

import "github.com/throng/throng/internal/wire"

// MiscountAnswers changes how many answers a search waits for, so that Check has something to find.
func (f *Finder) MiscountAnswers(id wire.EntityID, by int) { f.searches[id].unanswered += by }
