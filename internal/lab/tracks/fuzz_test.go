package tracks_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/throng/throng/internal/lab/tracks"
	"github.com/throng/throng/internal/textfile"
)

// A file is refused at one of its lines, or gives tracks that can be followed, and that are the same when written plainly.
func FuzzParse(f *testing.F) {
	for _, text := range []string{
		"0\t1\t1.5\t-2\n10\t1\t2.5\t-3\n5\t2\t0\t0.25\n",
		"\uFEFFframe,id,x,z\r\n0,1,1.5,-2\r\n\r\n10, 1, 2.5, -3\r\n,,,\r\n",
		"sep=;\nBild;Nr;X;Z\n0;1;1,5;−2\n# a comment\n5;2,0;0;0,25;\n",
		"Match 7\n\nID|Z (m)|y|X (m)|frame_id\n\"ann\"|-2|9|1.5|0\n#N/A|-3|9|2.5|1e1\n",
		"-1.7e308 1 0 0\n1.7e308 1 1 1\n",
	} {
		f.Add([]byte(text))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		all, err := tracks.Parse("f", data)
		if err != nil {
			if at, is := errors.AsType[*textfile.Error](err); !is || at.Line > 1+strings.Count(textfile.Decode(data), "\n") {
				t.Errorf("%v is not at a line of the file", err)
			}
			return
		}
		var plain strings.Builder
		for id, track := range all {
			for i, s := range track {
				fmt.Fprintf(&plain, "%v %09d %v %v\n", s.Frame, id, s.Position.X, s.Position.Z)
				before := track[max(0, i-1)]
				if between := track.At(before.Frame/4 + s.Frame/4*3); !between.Finite() || track.At(s.Frame) != s.Position || i > 0 && before.Frame >= s.Frame {
					t.Fatalf("from %v to %v it goes by %v", before, s, between)
				}
			}
		}
		if again, err := tracks.Parse("f", []byte(plain.String())); err != nil || summary(again) != summary(all) {
			t.Errorf("%q comes back as %q, with %v", summary(all), summary(again), err)
		}
	})
}
