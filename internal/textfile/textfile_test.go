package textfile_test

import (
	"strings"
	"testing"

	"github.com/throng/throng/internal/textfile"
)

func TestAFileReadsTheSameHoweverItWasSaved(t *testing.T) {
	for name, saved := range map[string]string{
		"UTF-8":                   "ø\nb\n",
		"UTF-8 with a mark":       "\xef\xbb\xbfø\nb\n",
		"CRLF":                    "ø\r\nb\r\n",
		"CR":                      "ø\rb\r",
		"UTF-16LE with a mark":    "\xff\xfe\xf8\x00\r\x00\n\x00b\x00\r\x00\n\x00",
		"UTF-16BE with a mark":    "\xfe\xff\x00\xf8\x00\n\x00b\x00\n",
		"two files joined in DOS": "\xef\xbb\xbfø\r\n\xef\xbb\xbfb\r\n\x1a",
	} {
		if text, err := textfile.Read("f", []byte(saved)); text != "ø\nb\n" || err != nil {
			t.Errorf("%s: got %q and %v", name, text, err)
		}
	}
}

func TestAFileThatIsNotTextIsRefusedWithItsLineAndTheCure(t *testing.T) {
	for _, test := range []struct{ name, saved, place string }{
		{"UTF-16LE with no mark", "a\x00\n\x00", "f:1: "},
		{"UTF-16BE with no mark", "\x00a\x00\n", "f:1: "},
		{"UTF-16BE added to UTF-8", "a\r\nb\r\n\x00c", "f:3: "},
		{"UTF-32LE with a mark", "\xff\xfe\x00\x00a\x00\x00\x00", "f:1: "},
	} {
		_, err := textfile.Read("f", []byte(test.saved))
		if err == nil || !strings.HasPrefix(err.Error(), test.place) || !strings.Contains(err.Error(), "save the file as UTF-8") {
			t.Errorf("%s: got %v", test.name, err)
		}
	}
}
