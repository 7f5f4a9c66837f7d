package throng

import (
	"reflect"
	"slices"

	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/relevance"
)

// Standing is how an entity stands to others, which decides who holds it in a crowd. A kind that has a field of
// this type, under any name, changes it by assigning to it. 0 is no party, guild or target.
//
// All of it counts in a client's avatar. In any other entity, Party, Guild and InCombat do.
type Standing struct {
	Party, Guild uint64
	InCombat     bool
	Target       ID
	// AbilityRange is that of its longest usable ability, in metres. It sets the engagement radius.
	AbilityRange float64
	// Attackers are the latest, oldest first. [Standing.AttackedBy] keeps the list.
	Attackers []ID
}

// AttackedBy makes an entity the latest of up to 16 attackers, which the client holds however crowded it is.
func (s *Standing) AttackedBy(attacker ID) {
	if attacker == 0 {
		return
	}
	s.Attackers = append(slices.DeleteFunc(s.Attackers, func(id ID) bool { return id == attacker }), attacker)
	s.Attackers = slices.Delete(s.Attackers, 0, max(0, len(s.Attackers)-relevance.MaxAttackers))
}

// appendStanding encodes a Standing field for gateways.
func appendStanding(b []byte, field reflect.Value) []byte {
	s, _ := reflect.TypeAssert[*Standing](field.Addr())
	m := stream.Standing{InCombat: s.InCombat, Party: s.Party, Guild: s.Guild, Target: uint64(s.Target), AbilityRange: s.AbilityRange}
	for i, id := range s.Attackers[max(0, len(s.Attackers)-len(m.Attackers)):] {
		m.Attackers[i] = uint64(id)
	}
	return m.Append(b)
}
