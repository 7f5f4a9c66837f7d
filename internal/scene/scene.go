// Package scene reads the file that the explain command takes, and puts it to the gateway's own decider.
package scene

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/throng/throng/geom"
	"github.com/throng/throng/internal/gateway/ranking"
	"github.com/throng/throng/relevance"
	"github.com/throng/throng/settings"
)

// Scene is one viewer and the entities round it.
type Scene struct {
	Viewer   Viewer
	Entities []Entity
}

// Viewer is the client. It is not among the entities, and adds nothing to their density.
type Viewer struct {
	Position     position `json:"position"`
	Party        uint64   `json:"party"`
	Guild        uint64   `json:"guild"`
	Target       uint64   `json:"target"`
	Attackers    []uint64 `json:"attackers"`
	AbilityRange float64  `json:"longest_ability_range"`
}

// Entity needs only an id and a position.
type Entity struct {
	ID       *uint64  `json:"id"`
	Position position `json:"position"`
	// Character defaults to what the game says of the class.
	Character      *bool   `json:"character"`
	Class          string  `json:"class"`
	Priority       string  `json:"priority"`
	InCombat       bool    `json:"in_combat"`
	Party          uint64  `json:"party"`
	Guild          uint64  `json:"guild"`
	Speed          float64 `json:"speed"`
	UpdateInterval int     `json:"update_interval"`
	Range          float64 `json:"range"`
	Held           bool    `json:"held"`
	// Hidden and Pinned stand for the verdict of the game's filter.
	Hidden bool `json:"hidden"`
	Pinned bool `json:"pinned"`
}

// position has pointers so that a null is not taken for 0.
type position []*float64

func (p position) point() geom.Vec3 {
	if p == nil {
		return geom.Vec3{}
	}
	return geom.Vec3{X: *p[0], Y: *p[1], Z: *p[2]}
}

func (e *Entity) priority() (relevance.Priority, bool) {
	for p := range relevance.Background + 1 {
		if strings.EqualFold(strings.TrimSpace(e.Priority), p.String()) {
			return p, true
		}
	}
	return relevance.Normal, e.Priority == ""
}

// Classes returns a game's classes with those that only the scene has, and the index of each entity's.
func (s *Scene) Classes(game []relevance.Class) (classes []relevance.Class, of []int) {
	classes = slices.Clone(game)
	for _, e := range s.Entities {
		class := relevance.Class{Name: cmp.Or(strings.ToLower(strings.TrimSpace(e.Class)), "unnamed")}
		if i := slices.IndexFunc(game, func(c relevance.Class) bool { return c.Name == class.Name }); i >= 0 {
			class = game[i]
		}
		if e.Character != nil {
			class.Character = *e.Character
		}
		if !slices.Contains(classes, class) {
			classes = append(classes, class)
		}
		of = append(of, slices.Index(classes, class))
	}
	return classes, of
}

// Explain returns what the viewer would come to hold if nothing moved, in the order of the entities.
func (s *Scene) Explain(in *settings.Settings, game []relevance.Class) []relevance.Explanation {
	classes, classOf := s.Classes(game)
	candidates := make([]ranking.Candidate, len(s.Entities))
	for i, e := range s.Entities {
		c := ranking.Candidate{
			ID: *e.ID, Distance: e.Position.point().Distance(s.Viewer.Position.point()), Range: cmp.Or(e.Range, in.Interest.Range),
			Party: e.Party, Guild: e.Guild, Class: classOf[i], InCombat: e.InCombat, Held: e.Held, BeyondFor: math.MaxInt64,
		}
		c.Priority, _ = e.priority()
		if e.Hidden {
			c.Verdict = relevance.Hide
		} else if e.Pinned {
			c.Verdict = relevance.Pin
			c.OwnRange = c.Range
		}
		if classes[c.Class].Character && in.Observer.Thins() {
			others := 0
			for j := range s.Entities {
				if j != i && classes[classOf[j]].Character && in.Observer.Crowds(e.Position.point(), s.Entities[j].Position.point()) {
					others++
				}
			}
			c.Range = in.Observer.DenseRange(c.Range, c.Range, others)
		}
		candidates[i] = c
	}
	v := s.Viewer
	viewer := ranking.Viewer{
		Party: v.Party, Guild: v.Guild, Target: v.Target, AbilityRange: v.AbilityRange, Attackers: v.Attackers[max(0, len(v.Attackers)-relevance.MaxAttackers):],
	}
	return ranking.NewDecider(in.Interest, in.Observer, classes).Explain(&viewer, candidates, func(i int) ranking.Motion {
		return ranking.Motion{
			SpeedCap: in.Interest.SpeedCap(s.Entities[i].Speed, in.TickRate), UpdateInterval: s.Entities[i].UpdateInterval,
			TickRate: in.TickRate, SendRate: cmp.Or(in.SendRate, in.TickRate),
		}
	})
}
