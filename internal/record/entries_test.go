package record

import (
	"reflect"
	"testing"

	"github.com/throng/throng/internal/lab/fill"
	"github.com/throng/throng/internal/wire"
)

// checkEntry checks that every field of an entry is stored, and that an entry which is cut short fails the reader.
func checkEntry[T any](t *testing.T, write func(*T, []byte) []byte, read func(*wire.Reader) T) {
	for _, stored := range fill.Of[T]() {
		data := write(stored, nil)
		r := wire.NewReader(data)
		got := read(&r)
		if err := r.End(); err != nil || !reflect.DeepEqual(&got, stored) {
			t.Fatalf("stored %+v\n   got %+v, %v", *stored, got, err)
		}
		for length := range data {
			r = wire.NewReader(data[:length])
			read(&r)
			if r.Err() == nil {
				t.Fatalf("%d of %d bytes were read", length, len(data))
			}
		}
	}
}

func TestACallIsStoredWhole(t *testing.T) { checkEntry(t, (*Call).Append, ReadCall) }

func TestAPresenceIsStoredWhole(t *testing.T) { checkEntry(t, (*Presence).Append, ReadPresence) }

func TestACallsListsHaveLimits(t *testing.T) {
	for _, c := range []struct {
		members, errorParts int
		readable            bool
	}{
		{MaxMembers, MaxErrorParts, true},
		{MaxMembers + 1, 0, false},
		{0, MaxErrorParts + 1, false},
	} {
		call := Call{Members: make([]wire.EntityID, c.members), Failure: make([]ErrorPart, c.errorParts)}
		r := wire.NewReader(call.Append(nil))
		ReadCall(&r)
		if (r.Err() == nil) != c.readable {
			t.Errorf("%+v: %v", c, r.Err())
		}
	}
}

func TestTheTopBitOfAnIDMarksAnEntry(t *testing.T) {
	if !IsEntity(1<<63-1) || IsEntity(1<<63) {
		t.Error("some other bit marks an entry")
	}
}
