package ability

import (
	"errors"

	"github.com/throng/throng"
	"github.com/throng/throng/geom"
	"github.com/throng/throng/internal/filter"
	"github.com/throng/throng/internal/wire"
)

// splitter reads one caster's stream on a gateway, so that each cast can be kept from the clients from which its target is hidden.
type splitter struct{ codec Codec }

func newSplitter(caster wire.EntityID) filter.Splitter {
	return &splitter{Codec{Caster: throng.ID(caster)}}
}

// Split leaves out whatever it cannot read, since those bytes could name any target.
func (s *splitter) Split(parts []filter.Part, change []byte, now wire.Tick) []filter.Part {
	s.codec.Near = int64(now)
	for len(change) > 0 {
		message, rest, err := s.codec.Parse(change)
		if err != nil && !errors.Is(err, ErrTooManyEvents) {
			break
		}
		part := filter.Part{Data: change[:len(change)-len(rest)]}
		if cast, is := message.(Cast); is && cast.Target != 0 && cast.Target != cast.Caster {
			s.describe(&part, &cast)
		}
		parts = append(parts, part)
		change = rest
	}
	return parts
}

// describe fills in the part for the cast that has just been read.
func (s *splitter) describe(part *filter.Part, cast *Cast) {
	writer := Codec{Caster: cast.Caster}
	part.Subject = wire.EntityID(cast.Target)
	part.Since = wire.Tick(min(cast.SpawnTick, cast.ServerTick))
	if part.Data[0]&sortMask == sortRepeat {
		part.Standalone = writer.appendWhole(nil, cast, &s.codec.packed)
	}
	part.Withheld, _ = writer.Append(nil, NextSeed{Seed: seedAfter(cast.Seed)}) // Any seed can be written.
	part.WithheldFromOwner = part.Withheld
	if cast.Requested {
		// The caster's client takes this for the answer to its request, and does not show it.
		answer := Cast{
			Caster: cast.Caster, Ability: cast.Ability, Seed: cast.Seed, Mode: Self, Rotation: geom.Identity(),
			ServerTick: cast.ServerTick, SpawnTick: cast.ServerTick, Requested: true,
		}
		part.WithheldFromOwner = writer.appendWhole(nil, &answer, new(answer.pack()))
	}
}
