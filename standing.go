package throng

import (
	"reflect"
	"slices"

	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/relevance"
)

// Standing is an entity's relations to others, which decide which clients hold it in a crowd (interest management). Give a kind
// a field of this type, under any name, and assign to it. 0 is no party, guild or target.
//
// In a client's avatar, every field counts. In any other entity, only Party, Guild and InCombat count.
type Standing struct {
	Party, Guild uint64
	InCombat     bool
	Target       ID
	// AbilityRange is the range of the entity's longest usable ability, in metres. It sets the engagement radius.
	AbilityRange float64
	// Attackers are the entities that attacked this entity last, oldest first. [Standing.AttackedBy] keeps the list.
	Attackers []ID
}

// AttackedBy makes an entity the latest of up to 16 attackers. An avatar's client holds its attackers, however large the crowd is.
func (s *Standing) AttackedBy(attacker ID) {
	if attacker == 0 {
		return
	}
	s.Attackers = slices.DeleteFunc(s.Attackers, func(id ID) bool { return id == attacker })
	s.Attackers = append(s.Attackers, attacker)
	excess := max(0, len(s.Attackers)-relevance.MaxAttackers)
	s.Attackers = slices.Delete(s.Attackers, 0, excess)
}

// appendStanding encodes a Standing field for gateways.
func appendStanding(b []byte, field reflect.Value) []byte {
	s, _ := reflect.TypeAssert[*Standing](field.Addr())
	m := stream.Standing{InCombat: s.InCombat, Party: s.Party, Guild: s.Guild, Target: uint64(s.Target), AbilityRange: s.AbilityRange}
	excess := max(0, len(s.Attackers)-len(m.Attackers))
	for i, id := range s.Attackers[excess:] {
		m.Attackers[i] = uint64(id)
	}
	return m.Append(b)
}
