package replica

import (
	"fmt"
	"testing"

	. "github.com/throng/throng/internal/gateway/gatewaytest"
	"github.com/throng/throng/internal/stream"
)

func TestAFieldGetsANewVersionOnlyWhenItsValueChanges(t *testing.T) {
	s := withWalker(t)
	name := &s.entity(7).Fields[Name]
	first := name.Version
	s.from(1, Set(7, Name, "name"))
	s.step()
	Equal(t, "the version", name.Version, first)

	s.from(1, Set(7, Name, "Ada"))
	s.step("7 at 0: changed")
	Equal(t, "the value", string(name.Append(nil, s.entity(7).Kind.Fields[Name].Type)), string(Value("Ada")))
	Equal(t, "the version", name.Version, s.frame.Version)
}

func TestARatedFieldIsNewsOnceMoreWhenItStopsChanging(t *testing.T) {
	s := withWalker(t)
	s.from(1, Set(7, Score, "1"))
	s.step("7 at 0: changed")
	for range s.settings.SettleTicks - 1 {
		s.from(1)
		s.step()
	}
	s.from(1)
	s.step("7 at 0: changed")
	s.from(1)
	s.step()
}

// withRadio returns a script in which worker 1 has the Radio 8, whose stream is at its first keyframe.
func withRadio(t *testing.T) *script {
	s := withWalker(t)
	m := Snapshot(8, s.tick, 0)
	m.Kind = Radio
	m.Fields = nil
	s.from(1, m.Append(nil), keyframe(1, "A"))
	s.skipStep()
	return s
}

func keyframe(number uint64, data string) []byte {
	return stream.Chunk{ID: 8, Number: number, Keyframe: true, Data: []byte(data)}.Append(nil)
}

func change(number uint64, data string) []byte {
	return stream.Chunk{ID: 8, Number: number, Data: []byte(data)}.Append(nil)
}

// sound returns the keyframe and the changes of the Radio's stream, and the number of its newest state.
func (s *script) sound() string {
	source := &s.entity(8).Streams[0]
	text := string(source.Keyframe)
	for _, c := range source.Changes {
		text += string(c.Data)
	}
	return fmt.Sprint(text, " ", source.Newest)
}

func TestAStreamKeepsAKeyframeAndTheChangesThatFollowIt(t *testing.T) {
	s := withRadio(t)
	s.from(1, change(2, "b"), change(3, "c"))
	s.step("8 at 0: changed")
	Equal(t, "after two changes", s.sound(), "Abc 3")

	s.from(1, keyframe(1, "old"), change(3, "repeated"), change(5, "early"))
	s.step()

	// Holders still need the change that leads to a keyframe, until the Step ends.
	s.from(1, change(4, "d"), keyframe(4, "D"), change(5, "e"))
	Equal(t, "during the Step", s.sound(), "Dbcde 5")
	s.skipStep()
	Equal(t, "after the Step", s.sound(), "De 5")

	s.from(1, keyframe(9, "I"))
	Equal(t, "after a keyframe that skips ahead", s.sound(), "I 9")
}
