package game

import (
	"strings"
	"testing"

	"github.com/throng/throng/internal/protocol"
)

func TestEachSortNumbersAndDecodesItsOwnMessages(t *testing.T) {
	s := newSpec()
	cases := []struct {
		sort        Sort
		m           *Message
		number      byte
		value, want any
	}{
		{Input, s.Register(Input, move, nil), 0, Move{X: 1}, &Move{X: 1}},
		{Command, s.Register(Command, say, nil), 0, Say{Text: "hi"}, &Say{Text: "hi"}},
		{Command, s.Register(Command, buy, nil), 1, Buy{Count: 2}, &Buy{Count: 2}},
		{Command, s.Register(Command, say, nil), 0, Say{}, &Say{}}, // the decoder's value is used again
	}
	d := s.NewDecoder()
	for _, c := range cases {
		data, err := c.m.Encode(c.value)
		expectError(t, "Encode", err, "")
		expect(t, "number", data[0], c.number)
		m, got, err := d.Decode(c.sort, data)
		expectError(t, "Decode", err, "")
		expect(t, "type", m, c.m)
		expect(t, "value", got, c.want)
	}
}

func TestADamagedMessageIsRefused(t *testing.T) {
	s := newSpec()
	s.Register(Command, say, nil)
	for name, c := range map[string]struct {
		sort  Sort
		data  []byte
		words string
	}{
		"sound":                    {Command, []byte{0, 1, 'a'}, ""},
		"empty":                    {Command, nil, "cut short"},
		"of another sort":          {Input, []byte{0, 1, 'a'}, "out of range"},
		"of an unknown type":       {Command, []byte{1, 1, 'a'}, "out of range"},
		"with a length that lies":  {Command, []byte{0, 100, 'a'}, "cut short"},
		"with bytes after its end": {Command, []byte{0, 1, 'a', 'b'}, "left over"},
	} {
		_, _, err := s.NewDecoder().Decode(c.sort, c.data)
		expectError(t, name, err, c.words)
	}
}

func TestAMessageHasALimitOnItsSize(t *testing.T) {
	m := newSpec().Register(Event, say, nil)
	const numberAndLength = 1 + 3
	longest := strings.Repeat("a", protocol.MaxValue-numberAndLength)
	_, err := m.Encode(Say{Text: longest})
	expectError(t, "at the limit", err, "")
	_, err = m.Encode(Say{Text: longest + "a"})
	expectError(t, "over the limit", err, "the limit is")
}
