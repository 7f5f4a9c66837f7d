package record

import (
	"bytes"
	"fmt"
	"testing"
)

func additionOf(delta, account string) Addition {
	head := Entity{Fields: Value{Layout: 7}, State: State{Account: account}}
	return Addition{Delta: []byte(delta), Head: head.Append(nil)}
}

func wholeRecord() []byte {
	e := Entity{Fields: Value{Layout: 7, Data: []byte("fields")}, State: State{Account: "first"}}
	return e.Append(nil)
}

func describeJoined(data []byte) string {
	e, err := ParseEntity(data)
	return fmt.Sprintf("%s %s %s %v", e.Account, e.Fields.Data, e.Deltas, err)
}

func TestAnAdditionIsToldFromOtherRecords(t *testing.T) {
	data := Addition{Base: 41, Delta: []byte("delta"), Head: []byte("head")}.Append(nil)
	a, ok := ParseAddition(data)
	if got := fmt.Sprintf("%d %s %s %v", a.Base, a.Delta, a.Head, ok); got != "41 delta head true" {
		t.Errorf("got %s", got)
	}
	for _, other := range [][]byte{nil, wholeRecord(), Join(wholeRecord(), []Addition{additionOf("a", "")})} {
		if _, ok := ParseAddition(other); ok {
			t.Errorf("%x is taken for an addition", other)
		}
	}
}

func TestJoinKeepsEveryDeltaAndTheLastHead(t *testing.T) {
	additions := []Addition{additionOf("a", "second"), additionOf("b", "third"), additionOf("", "last")}
	const want = "last fields [a b] <nil>"
	atOnce := Join(wholeRecord(), additions)
	if got := describeJoined(atOnce); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if inSteps := Join(Join(wholeRecord(), additions[:1]), additions[1:]); !bytes.Equal(inSteps, atOnce) {
		t.Errorf("joined in two steps, the record is %s", describeJoined(inSteps))
	}
	e, _ := ParseEntity(atOnce)
	if got := describeJoined(e.Append(nil)); got != want {
		t.Errorf("written again, the record is %s", got)
	}
}

func TestJoinPassesOverAnAdditionOfAnotherLayout(t *testing.T) {
	head := Entity{Fields: Value{Layout: 8}}
	joined := Join(wholeRecord(), []Addition{{Delta: []byte("a"), Head: head.Append(nil)}})
	if got := describeJoined(joined); got != "first fields [] <nil>" {
		t.Errorf("got %s", got)
	}
}

func TestJoinLeavesADamagedSeriesForItsReaderToRefuse(t *testing.T) {
	series := Join(wholeRecord(), []Addition{additionOf("a", "second")})
	for length := len(seriesMark); length < len(series); length++ {
		joined := Join(series[:length], []Addition{additionOf("b", "third")})
		if _, err := ParseEntity(joined); err == nil || !bytes.Equal(joined, series[:length]) {
			t.Errorf("cut to %d bytes, the series becomes %s", length, describeJoined(joined))
		}
	}
}
