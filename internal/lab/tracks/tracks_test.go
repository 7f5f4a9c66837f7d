package tracks_test

import (
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/throng/throng/internal/lab/tracks"
)

func summary(all []tracks.Track) (s string) {
	for _, track := range all {
		for _, sample := range track {
			s += fmt.Sprintf("%v:%v,%v ", sample.Frame, sample.Position.X, sample.Position.Z)
		}
		s += "| "
	}
	return s
}

func TestEveryWayOfSavingGivesTheSameTracks(t *testing.T) {
	const plain = "0\t1\t1.5\t-2\n10\t1\t2.5\t-3\n5\t2\t0\t0.25\n"
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(plain)
	for name, text := range map[string]string{
		"tabs":              plain,
		"spaces":            "  0  1   1.5 -2\n 10  1   2.5 -3\n  5  2   0    0.25",
		"commas, CRLF, BOM": "\uFEFFframe,id,x,z\r\n0,1,1.5,-2\r\n\r\n10, 1, 2.5, -3\r\n5,2,0,.25\r\n,,,\r\n",
		"decimal commas":    "sep=;\nBild;Nr;X;Z\n0;1;1,5;-2\n10;1;2,5;-3\n5;2;0;0,25;\n",
		"the same, spaced":  "0 1 1,5 -2\n10 1 2,5 -3\n5 2 0 0,25\n",
		"quotes":            "\"0\",\"1\",\"1,5\",\"-2\"\r\"10\",\"1\",\"2,5\",\"-3\"\r\"5\",\"2\",\"0\",\"0,25\"\r",
		"any order":         "5.0 2.0 0 2.5e-1\n10.0 1.0 2.5 -3\n# a comment\n0.0 1 1.5 -2\n0.0 1 1.5 -2\n",
		"named columns":     "Match 7\n\nID,Z (m),y,X (m),frame_id\nann,-2,9,1.5,0\nann,-3,9,2.5,10\nbo,0.25,9,0,5\n",
		"UTF-16":            utf16,
	} {
		all, err := tracks.Parse("f", []byte(text))
		if got, want := summary(all), "0:1.5,-2 10:2.5,-3 | 5:0,0.25 | "; got != want || err != nil {
			t.Errorf("%s: got %q and %v", name, got, err)
		}
	}
}

func TestABadRowIsReportedWithItsLine(t *testing.T) {
	for text, want := range map[string]string{
		"":                            "f: there is no row",
		"frame id x z\n":              "f: there is no row",
		"0 1 2 3\n\n1 1 2\n":          "f:3: a row needs 4 values",
		"0 1 2 3\n1 1 2 3 4\n":        "f:2: a row needs 4 values",
		"0 1 abc 3\n":                 `f:1: x is "abc"`,
		"0,1,2,3\r\n1,1,,3\r\n":       `f:2: x is ""`,
		"0\t1\t2\t3\n1\t\t2\t3\n":     "f:2: the id is empty",
		"#N/A 1 2 3\n":                `f:1: the frame is "#N/A"`,
		"0 1 2 NaN\n":                 `f:1: z is "NaN"`,
		"0 1 1e99 0\n":                `f:1: x is "1e99"`,
		"0 1 2 3\nnot a row here\n":   `f:2: the frame is "not"`,
		"0 1 2 3\n0 1 2 4\n":          `f:2: id "1" is somewhere else on this frame at line 1`,
		"0;1;2.5;3\n1,230;1;2;3\n":    `f:2: the frame is "1,230", but earlier numbers`,
		"frame,id,x,z\n0,1,2,5,3,5\n": "f:2: the header has 4 columns",
	} {
		if _, err := tracks.Parse("f", []byte(text)); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}
