package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func TestEveryReaderRefusesUTF16WithNoByteOrderMark(t *testing.T) {
	for text, args := range map[string][]string{
		"tick_rate = 30\n":                     {"config", "--config"},
		`{"entities": []}`:                     {"explain"},
		"0,1,0,0\n25,1,1,0\n":                  {"bench", "replay"},
		"k3y-0123456789abcdef0123456789abcdef": {"token", "ada", "--token-key-file"},
	} {
		saved, err := unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewEncoder().Bytes([]byte(text))
		must(t, err)
		file := filepath.Join(t.TempDir(), "wide")
		must(t, os.WriteFile(file, saved, 0o600))
		code, _, stderr := run(t, append(args, file)...)
		if code != 2 || !strings.Contains(stderr, "wide:1: ") || !strings.Contains(stderr, "save the file as UTF-8") {
			t.Errorf("%v: got exit code %d and %q", args, code, stderr)
		}
	}
}
