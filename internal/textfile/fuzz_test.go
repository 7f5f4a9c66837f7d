package textfile_test

import (
	"strings"
	"testing"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"github.com/throng/throng/internal/textfile"
)

var marked = []encoding.Encoding{
	unicode.UTF8BOM, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
}

// Any bytes give clean text, which is the same however it is saved again.
func FuzzDecode(f *testing.F) {
	const sample = "a = 1\r\nø = 𝄞\r\x1a"
	f.Add([]byte(sample))
	for _, e := range append(marked, unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)) {
		saved, _ := e.NewEncoder().Bytes([]byte(sample))
		f.Add(saved)
		f.Add(append(saved, 0xd8))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		text := textfile.Decode(data)
		if !utf8.ValidString(text) || strings.ContainsAny(text, "\r\x1a\uFEFF") || len(text) > 3*len(data) {
			t.Fatalf("got %q", text)
		}
		for _, e := range marked {
			saved, _ := e.NewEncoder().Bytes([]byte(strings.ReplaceAll(text, "\n", "\r\n")))
			if again := textfile.Decode(saved); again != text {
				t.Errorf("%q comes back from %v as %q", text, e, again)
			}
		}
	})
}
