// Package tracks reads recorded movement: rows of frame, id, x and z, as a script or a spreadsheet saves them.
package tracks

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sort"
	"strings"

	"github.com/throng/throng/geom"
	"github.com/throng/throng/internal/textfile"
)

// Sample is where something was on one frame.
type Sample struct {
	Frame    float64
	Position geom.Vec3
	line     int
}

// Track is one thing's samples, in the order of their frames. It has at least one.
type Track []Sample

// At returns the position on any frame, going straight between samples.
func (t Track) At(frame float64) geom.Vec3 {
	next := sort.Search(len(t), func(i int) bool { return t[i].Frame > frame })
	if next == 0 || next == len(t) {
		return t[max(next-1, 0)].Position
	}
	a := t[next-1]
	b := t[next]
	fraction := (frame - a.Frame) / (b.Frame - a.Frame)
	return a.Position.Add(b.Position.Sub(a.Position).Scale(fraction))
}

// Parse returns a file's tracks, in the order in which they start. Its errors are *textfile.Error.
func Parse(file string, data []byte) ([]Track, error) {
	text, err := textfile.Read(file, data)
	if err != nil {
		return nil, err
	}
	byID := map[string]Track{}
	var table table
	for n, line := range strings.Split(text, "\n") {
		id, sample, err := table.row(line)
		if err != nil {
			return nil, &textfile.Error{File: file, Line: n + 1, Err: err}
		}
		sample.line = n + 1
		if id != "" {
			byID[id] = append(byID[id], sample)
		}
	}
	if len(byID) == 0 {
		return nil, &textfile.Error{File: file, Err: errors.New("there is no row of frame, id, x and z")}
	}
	var all []Track
	for _, id := range slices.Sorted(maps.Keys(byID)) {
		track := byID[id]
		slices.SortStableFunc(track, byFrame)
		for i, s := range track[1:] {
			if s.Frame == track[i].Frame && s.Position != track[i].Position {
				return nil, &textfile.Error{File: file, Line: s.line, Err: fmt.Errorf("id %q is somewhere else on this frame at line %d", id, track[i].line)}
			}
		}
		all = append(all, slices.CompactFunc(track, func(a, b Sample) bool { return a.Frame == b.Frame }))
	}
	slices.SortStableFunc(all, func(a, b Track) int { return byFrame(a[0], b[0]) })
	return all, nil
}

func byFrame(a, b Sample) int { return cmp.Compare(a.Frame, b.Frame) }
