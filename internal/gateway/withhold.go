package gateway

import (
	"github.com/throng/throng/internal/filter"
	"github.com/throng/throng/relevance"
)

// change is one chunk of a stream that is not a keyframe.
type change struct {
	data []byte
	// parts are the data in pieces, if the stream has a splitter.
	parts []filter.Part
}

// addSplitters gives a new entity a splitter for each stream that may tell of other entities.
func (g *Gateway) addSplitters(e *entity) {
	if g.config.Filter == nil {
		return
	}
	for i := range e.feeds {
		e.feeds[i].splitter = g.config.Filter.NewSplitter(e.number, i, e.id)
	}
}

// withhold returns a change as one client may have it. The result is valid until the next call.
func (l *lane) withhold(c *Client, parts []filter.Part, isOwner bool, has *told) []byte {
	data := l.allowedParts[:0]
	for i := range parts {
		part := &parts[i]
		switch {
		case part.Subject == 0:
			data = append(data, part.Data...)
		case l.hidesSubject(c, part):
			has.lacksPart = true
			if isOwner {
				data = append(data, part.WithheldFromOwner...)
			} else {
				data = append(data, part.Withheld...)
			}
		case part.Standalone == nil:
			has.lacksPart = false
			data = append(data, part.Data...)
		case has.lacksPart:
			data = append(data, part.Standalone...)
		default:
			data = append(data, part.Data...)
		}
	}
	l.allowedParts = data
	return data
}

// hidesSubject reports whether the filter hides a part's subject, or a mount under it, from a client. The filter cannot be
// asked about an entity that the gateway does not know, so that counts as hidden.
func (l *lane) hidesSubject(c *Client, part *filter.Part) bool {
	at := l.index[part.Subject]
	if at == 0 {
		return true
	}
	for ; at != 0; at = l.entities[at].mount {
		e := l.entities[at]
		if e.owner == c.id || l.bearsOwn(c, at) {
			return false
		}
		if e.stranded || l.judge(at, e.traits) == relevance.Hide {
			return true
		}
		// The part may show where the entity was before it came out of hiding.
		if e.formerTraits != nil && e.traitsChangedAt >= part.Since && l.judge(at, e.formerTraits) == relevance.Hide {
			return true
		}
	}
	return false
}
