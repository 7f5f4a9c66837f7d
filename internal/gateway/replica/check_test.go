package replica

import (
	"testing"

	. "github.com/throng/throng/internal/gateway/gatewaytest"
	"github.com/throng/throng/internal/stream"
)

func TestCheckFindsEachBrokenInvariant(t *testing.T) {
	// The Walker 7 has ref 1 and two waiting stays, the Radio 8 has ref 2, and ref 3 is unused.
	sound := func(t *testing.T) *script {
		s := withRadio(t)
		s.from(1, Snapshot(9, s.tick, 0).Append(nil), stream.AppendDrop(nil, 9))
		s.from(2, s.stay(1, 1, 0))
		s.from(3, s.stay(2, 2, 0))
		s.skipStep()
		return s
	}
	CheckFinds(t, sound, (*script).Check, map[string]func(*script){
		"differ in length":         func(s *script) { s.frame.News = append(s.frame.News, 0) },
		"1 are in the index":       func(s *script) { delete(s.frame.Index, 7) },
		"the slices do not":        func(s *script) { s.frame.Index[7] = 2 },
		"its history ends":         func(s *script) { s.frame.Motions[1].Tick++ },
		"not among the riders":     func(s *script) { s.entity(7).Rides = 8 },
		"do not reach back":        func(s *script) { s.entity(8).Streams[0].Newest++ },
		"unused, and has an":       func(s *script) { s.frame.Places[3].ID = 9 },
		"kept with no members":     func(s *script) { s.frame.Members[Cell{}] = nil },
		"which is not there":       func(s *script) { s.entity(7).cell.X++ },
		"missing from the members": func(s *script) { clear(s.frame.Members) },
		"in the wrong list of":     func(s *script) { s.frame.Parties.put(1, 4) },
		"a grid that is empty":     func(s *script) { s.frame.Grids[Cell{}] = &Grid{} },
		"just the ranked entities": func(s *script) { s.fileInTile(1) },
		"finished a stride":        func(s *script) { s.striding = []Ref{3} },
		"has news, and no entity":  func(s *script) { s.frame.News[3] = Moved },
		"1 entities have news":     func(s *script) { s.frame.News[1] = Moved },
		"the lists have 0 and 1":   func(s *script) { s.frame.ToRedecide = []Ref{1} },
		"an empty list of stays":   func(s *script) { s.stays[7] = nil },
		"are out of order":         func(s *script) { s.stays[7][0].generation = 3 },
	})
}
