package ability

import (
	"slices"
	"time"
)

// Book is what a character can cast. Each kind that casts has this field, under this name:
//
//	Abilities ability.Book `net:"all,stream"`
//
// Its fields are exported so that they cross seams and are saved. Change it through [Rules].
type Book struct {
	Known []Known
	// Cooling has the cooldowns of forgotten abilities, which go on if those are learned again.
	Cooling []Cooling
	// Seed is that of the next cast.
	Seed int32
	// Unsent is this tick's messages.
	Unsent []byte

	// codec has no pointer, slice or map in it, so a shallow copy is enough to put it back after a panic.
	codec Codec `net:"local"`
}

// Known is one ability in a book.
type Known struct {
	Ability  uint64
	Template uint32
	Events   []uint32
	// ReadyAt is when its cooldown ends. A channel was last cast at LastCast, and has been held since HeldSince.
	ReadyAt, LastCast, HeldSince time.Time
}

func (b *Book) find(ability uint64) *Known {
	if i := slices.IndexFunc(b.Known, func(k Known) bool { return k.Ability == ability }); i >= 0 {
		return &b.Known[i]
	}
	return nil
}

func (b *Book) tell(m Message) (err error) {
	b.codec.Caster = m.caster()
	b.Unsent, err = b.codec.Append(b.Unsent, m)
	return err
}

// AppendChange appends the messages since it was last called.
func (b *Book) AppendChange(to []byte) []byte {
	to = append(to, b.Unsent...)
	b.Unsent = b.Unsent[:0]
	return to
}

// AppendKeyframe appends what an observer learns as the character enters its view.
func (b *Book) AppendKeyframe(to []byte) []byte {
	// Such an observer has no cast for the next to be a repeat of.
	b.codec.chain = chain{}
	inStream := Codec{Caster: 1}
	to, _ = inStream.Append(to, NextSeed{Seed: b.Seed})
	for _, k := range b.Known {
		to, _ = inStream.Append(to, Learned{Ability: k.Ability, Template: k.Template, Events: k.Events}) // Learn has checked it
	}
	return to
}
