package peer

import (
	"reflect"
	"testing"

	"github.com/throng/throng/internal/lab/fill"
)

// unsavedSamples returns the empty state, and states with every field set.
func unsavedSamples() []*Unsaved {
	samples := fill.Of[Unsaved]()
	for _, m := range samples {
		m.Update.Pose = validPose
		makePosesValid(m.Past)
		if !m.HasPast {
			m.Past = nil
		}
	}
	return append(samples, &Unsaved{})
}

func TestEveryFieldOfTheUnsavedStateArrives(t *testing.T) {
	for _, sent := range unsavedSamples() {
		got, err := ParseUnsaved(sent.Append(nil), len(sent.Streams), sent.HasPast)
		if err != nil || !reflect.DeepEqual(&got, sent) {
			t.Fatalf("sent %+v\n got %+v, %v", *sent, got, err)
		}
	}
}

func TestUnsavedStateThatIsCutShortIsRefused(t *testing.T) {
	for _, sent := range unsavedSamples() {
		data := sent.Append(nil)
		for length := range data {
			if _, err := ParseUnsaved(data[:length], len(sent.Streams), sent.HasPast); err == nil {
				t.Fatalf("%d of %d bytes were parsed", length, len(data))
			}
		}
	}
}
