// Package textfile turns the bytes of a text file into text, and names the line of a fault. It never guesses an encoding.
package textfile

import (
	"errors"
	"fmt"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/runes"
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

// tidy turns every line ending into \n. It drops the end-of-file mark of DOS, and the byte order marks that joining two files leaves inside.
var tidy = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\x1a", "", "\uFEFF", "")

// Decode returns a file's text as UTF-8, with no byte order mark and with \n between its lines.
// The file is UTF-8, unless its byte order mark says UTF-16. Malformed bytes become U+FFFD.
func Decode(data []byte) string {
	decoder := transform.Chain(unicode.BOMOverride(unicode.UTF8.NewDecoder()), runes.ReplaceIllFormed())
	text, _, _ := transform.Bytes(decoder, data) // This decoder replaces bad bytes, and never fails.
	return tidy.Replace(string(text))
}

var errNotText = errors.New("there is a zero byte, which text never has; save the file as UTF-8, or as UTF-16 with a byte order mark")

// Read is [Decode] for a reader of files. It returns an [*Error] if the data is not text. name is for that error's message.
func Read(name string, data []byte) (string, error) {
	text := Decode(data)
	if at := strings.IndexByte(text, 0); at >= 0 {
		return "", &Error{File: name, Line: LineAt(text, int64(at)+1), Err: errNotText}
	}
	return text, nil
}

// LineAt returns the number of the line that holds the last of the first n bytes of a text.
func LineAt(text string, n int64) int {
	return 1 + strings.Count(text[:max(0, min(n-1, int64(len(text))))], "\n")
}
