package feed

import (
	"github.com/throng/throng/internal/filter"
	"github.com/throng/throng/relevance"
)

// withhold returns a change as one client may have it. The result is valid until the next call.
func (l *Lane) withhold(f *Feed, parts []filter.Part, isOwner bool, has *told) []byte {
	data := l.allowedParts[:0]
	for i := range parts {
		part := &parts[i]
		switch {
		case part.Subject == 0:
			data = append(data, part.Data...)
		case l.hidesSubject(f, part):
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
func (l *Lane) hidesSubject(f *Feed, part *filter.Part) bool {
	at := l.frame.Index[part.Subject]
	if at == 0 {
		return true
	}
	for ; at != 0; at = l.frame.Entities[at].Mount {
		e := l.frame.Entities[at]
		if e.Owner == f.client || l.bearsOwn(f, at) {
			return false
		}
		if e.Stranded || l.judge(at, e.Traits) == relevance.Hide {
			return true
		}
		// The part may show where the entity was before it came out of hiding.
		if e.FormerTraits != nil && e.TraitsChangedAt >= part.Since && l.judge(at, e.FormerTraits) == relevance.Hide {
			return true
		}
	}
	return false
}
