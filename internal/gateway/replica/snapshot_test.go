package replica

import (
	"slices"
	"testing"
	"unique"

	. "github.com/throng/throng/internal/gateway/gatewaytest"
	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
)

func TestASnapshotOfAKnownEntityMakesNewsOnlyOfWhatDiffers(t *testing.T) {
	for name, c := range map[string]struct {
		change func(*stream.Snapshot)
		want   []string
	}{
		"nothing":    {func(*stream.Snapshot) {}, []string{"7 at 0: moved"}},
		"a field":    {func(m *stream.Snapshot) { m.Fields = Fields("new", "secret", "score") }, []string{"7 at 0: moved changed"}},
		"the space":  {func(m *stream.Snapshot) { m.Space = "cave" }, []string{"7 at 0: moved reframed"}},
		"a teleport": {func(m *stream.Snapshot) { m.Update.Jump(false) }, []string{"7 at 0: moved sudden redecide"}},
		"the owner":  {func(m *stream.Snapshot) { m.Owner = 6 }, []string{"7 passes from client 5 to 6", "7 at 0: moved redecide"}},
	} {
		t.Run(name, func(t *testing.T) {
			s := withWalker(t)
			m := Snapshot(7, s.tick, 0)
			m.Owner = 5
			c.change(m)
			s.from(1, m.Append(nil))
			s.step(c.want...)
		})
	}
}

func TestAnEntityIsListedUnderItsCell(t *testing.T) {
	s := withWalker(t)
	tower := Snapshot(9, s.tick, 0)
	tower.Kind = Tower
	tower.Fields = nil
	s.from(1, Snapshot(8, s.tick, 1).Append(nil), tower.Append(nil), Move(7, stream.CellSize))
	s.skipStep()
	for cell, id := range map[stream.Cell]wire.EntityID{{X: 1}: 7, {}: 8, stream.Wide: 9} {
		members := s.frame.Members[Cell{Space: unique.Make("town"), Cell: cell}]
		if !slices.Equal(members, []Ref{s.frame.Index[id]}) {
			t.Errorf("cell %v has the refs %v, and should have only entity %d", cell, members, id)
		}
	}
}

func TestARefPassesOnOnlyAfterTheStep(t *testing.T) {
	s := withWalker(t)
	first := Known{At: s.frame.Index[7], ID: 7}
	s.from(1, stream.AppendDrop(nil, 7), Snapshot(8, s.tick, 0).Append(nil))
	Equal(t, "the ref is still 7's", s.frame.Has(first), true)
	s.skipStep()

	s.from(1, Snapshot(9, s.tick, 0).Append(nil))
	Equal(t, "9's ref", s.frame.Index[9], first.At)
	Equal(t, "the ref is still 7's", s.frame.Has(first), false)
}

func TestAMoveAlongAnAxisThatIsNotSentIsNoNews(t *testing.T) {
	s := withWalker(t)
	before := s.entity(7).Raw
	after := before
	after.Position[1] = 3
	s.from(1, stream.AppendMove(nil, 7, false, &after, &before))
	s.step()
	Equal(t, "the height", s.entity(7).UnsentPosition().Y, 3)
}

func TestARiderIsPlacedOnItsMountOnceThatHasCome(t *testing.T) {
	s := newScript(t)
	m := Snapshot(8, s.tick, 2)
	m.Mount = 7
	s.from(1, m.Append(nil))
	s.skipStep()
	Equal(t, "the rider is stranded", s.entity(8).Stranded, true)

	s.from(1, Snapshot(7, s.tick, 30).Append(nil))
	s.step("7 at 30: moved changed", "8 at 32: reframed redecide")
	mount := s.frame.Index[7]
	rider := s.frame.Index[8]
	Equal(t, "the crew is the mount and then the rider", slices.Equal(s.frame.CrewOf(rider), []Ref{mount, rider}), true)
	Equal(t, "the mount bears the rider", s.frame.Bears(mount, rider), true)
	Equal(t, "the rider bears the mount", s.frame.Bears(rider, mount), false)
}

func TestEventsGoToEveryHolderOrToOneClient(t *testing.T) {
	s := withWalker(t)
	s.from(1,
		shout("to all"),
		stream.Event{ID: 7, To: 6, Message: Message(0, "a secret")}.Append(nil),
		stream.Event{To: 6, Message: Message(0, "a notice")}.Append(nil),
		stream.Event{ID: 8, Message: Message(0, "of an unknown entity")}.Append(nil),
	)
	s.step("7 tells client 6 a secret", "the game tells client 6 a notice", "7 emits to all")
	s.step()
}

func TestApplyLeavesARecordAboutASessionUnread(t *testing.T) {
	s := withWalker(t)
	rest := slices.Concat(stream.AppendJoined(nil, 5), Move(7, 2))
	in := wire.NewReader(slices.Concat(Move(7, 1), rest))
	s.Apply(1, &stream.Tick{Tick: s.tick}, &in)
	Equal(t, "the bytes left unread", in.Len(), len(rest))
	s.step("7 at 1: moved")
}

func TestASnapshotThatIsCutShortAddsNothing(t *testing.T) {
	s := newScript(t)
	record := s.stay(0, 0, 0)
	in := wire.NewReader(record[:len(record)-1])
	s.Apply(1, &stream.Tick{}, &in)
	Equal(t, "the reader has failed", in.Err() != nil, true)
	s.step()
}
