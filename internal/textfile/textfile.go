// Package textfile reads a text file however an ordinary editor or spreadsheet saved it.
package textfile

import (
	"bytes"
	"fmt"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Error is a fault at one line of a file. Line is 0 for a fault of the whole file.
type Error struct {
	File string
	Line int
	Err  error
}

func (e *Error) Error() string {
	if e.Line == 0 {
		return fmt.Sprintf("%s: %v", e.File, e.Err)
	}
	return fmt.Sprintf("%s:%d: %v", e.File, e.Line, e.Err)
}

func (e *Error) Unwrap() error { return e.Err }

// Decode returns a file's text as UTF-8, with no byte order mark and with \n after each line.
// The file may be UTF-8, or UTF-16 with or without a mark. Bytes that are neither become U+FFFD.
func Decode(data []byte) string {
	fallback := unicode.UTF8
	if zero := bytes.IndexByte(data[:min(len(data), 2)], 0); zero == 0 {
		fallback = unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	} else if zero == 1 {
		fallback = unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	}
	text, _, _ := transform.Bytes(unicode.BOMOverride(fallback.NewDecoder()), data) // these decoders replace, and never fail
	// After a UTF-8 mark, nothing has been checked.
	valid := strings.ToValidUTF8(string(text), "\uFFFD")
	return strings.NewReplacer("\r\n", "\n", "\r", "\n", "\x1a", "", "\uFEFF", "").Replace(valid)
}

// LineAt returns the number of the line that holds the last of the first n bytes of a text.
func LineAt(text string, n int64) int {
	return 1 + strings.Count(text[:max(0, min(n-1, int64(len(text))))], "\n")
}
