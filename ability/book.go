package ability

import (
	"slices"
	"time"
)

// Book has the abilities that a character can cast. Each kind that casts needs this field, under this name:
//
//	Abilities ability.Book `net:"all,stream"`
//
// Its fields are exported so that they cross seams and are saved. Change it through [Rules].
type Book struct {
	// Known has the abilities that the character has learned.
	Known []Known
	// Cooling has the cooldowns of forgotten abilities. Such a cooldown still applies if its ability is learned again.
	Cooling []Cooling
	// Seed is the seed of the next cast.
	Seed int32
	// Unsent has the encoded messages of this tick.
	Unsent []byte

	// codec has no pointer, slice or map in it, so a shallow copy is enough to put it back after a panic.
	codec Codec `net:"local"`
}

// Known is one ability in a book.
type Known struct {
	Ability  uint64
	Template uint32
	Events   []uint32
	// ReadyAt is when the ability's cooldown ends.
	ReadyAt time.Time
	// LastCast is when the ability was last cast.
	LastCast time.Time
	// HeldSince is when the present channel began.
	HeldSince time.Time
}

func (b *Book) find(ability uint64) *Known {
	if i := slices.IndexFunc(b.Known, func(k Known) bool { return k.Ability == ability }); i >= 0 {
		return &b.Known[i]
	}
	return nil
}

// publish queues a message for the clients that hold the character.
func (b *Book) publish(m Message) (err error) {
	b.codec.Caster = m.caster()
	b.Unsent, err = b.codec.Append(b.Unsent, m)
	return err
}

// AppendChange appends the messages that have been queued since its last call. The engine calls it.
func (b *Book) AppendChange(to []byte) []byte {
	to = append(to, b.Unsent...)
	b.Unsent = b.Unsent[:0]
	return to
}

// AppendKeyframe appends what an observer learns as the character enters its view. The engine calls it.
func (b *Book) AppendKeyframe(to []byte) []byte {
	// A new observer has seen no earlier cast, so the next cast cannot be written as a repeat.
	b.codec.chain = chain{}
	inStream := Codec{Caster: 1}
	to, _ = inStream.Append(to, NextSeed{Seed: b.Seed})
	for _, k := range b.Known {
		to, _ = inStream.Append(to, Learned{Ability: k.Ability, Template: k.Template, Events: k.Events}) // Learn has checked the events.
	}
	return to
}
