package tracks

import (
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/throng/throng/geom"
)

const (
	// maxMetres is well within what a position can be.
	maxMetres = 10_000_000
	// maxFrame keeps the span between any two frames finite.
	maxFrame = math.MaxFloat64 / 2
)

var (
	comment = regexp.MustCompile("^\\s*(#|//|```)")
	// spreadsheetError is a cell such as #N/A or #DIV/0!, which only looks like a comment.
	spreadsheetError = regexp.MustCompile(`^\s*#(N/A|[A-Z/0]+[!?])`)
)

// table reads the lines of one file, and holds what the earlier lines have shown of its form.
type table struct {
	columns []int // of frame, id, x and z; nil unless a header names them
	width   int   // the header's number of cells
	started bool  // a row of data has been read
	decimal string
}

// row reads one line. The id is empty for a line with no data: a blank, a comment, a title or a header.
func (t *table) row(line string) (id string, s Sample, err error) {
	if comment.MatchString(line) && !spreadsheetError.MatchString(line) {
		return "", s, nil
	}
	cells := split(line)
	if len(cells) == 0 {
		return "", s, nil
	}
	if !t.started {
		isHeading := t.readHeading(cells)
		if isHeading {
			return "", s, nil
		}
	}
	t.started = true
	columns := t.columns
	switch {
	case columns == nil && len(cells) != 4:
		return "", s, fmt.Errorf("a row needs 4 values (frame, id, x, z), and this has %d; a header that names those lets it have others", len(cells))
	case columns == nil:
		columns = []int{0, 1, 2, 3}
	case len(cells) <= slices.Max(columns) || len(cells) > t.width:
		return "", s, fmt.Errorf("the header has %d columns, and this row has %d", t.width, len(cells))
	}
	frame, errFrame := t.number("the frame", cells[columns[0]], maxFrame)
	x, errX := t.number("x", cells[columns[2]], maxMetres)
	z, errZ := t.number("z", cells[columns[3]], maxMetres)
	if err := cmp.Or(errFrame, errX, errZ); err != nil {
		return "", s, err
	}
	id = canonicalID(cells[columns[1]])
	if id == "" {
		return "", s, errors.New("the id is empty")
	}
	return id, Sample{Frame: frame, Position: geom.Vec3{X: x, Z: z}}, nil
}

// readHeading reports whether a line above the data is a title or a header, and takes the columns from a header.
// A line with two numbers is a row, though it may be a bad one.
func (t *table) readHeading(cells []string) bool {
	numbers := 0
	names := make([]string, len(cells))
	for i, cell := range cells {
		if _, err := parseNumber(cell); err == nil {
			numbers++
		}
		// "X (m)" and "pos_x" both name x.
		name, _, _ := strings.Cut(strings.ToLower(cell), "(")
		for word := range strings.FieldsFuncSeq(name, func(r rune) bool { return !unicode.IsLetter(r) }) {
			if names[i] != "frame" && slices.Contains([]string{"frame", "id", "x", "y", "z"}, word) {
				names[i] = word
			}
		}
	}
	ground := "z"
	if !slices.Contains(names, ground) {
		ground = "y"
	}
	columns := []int{slices.Index(names, "frame"), slices.Index(names, "id"), slices.Index(names, "x"), slices.Index(names, ground)}
	if slices.Min(columns) >= 0 {
		t.columns = columns
		t.width = len(cells)
	}
	return numbers < 2
}

// split cuts a line at the first separator that gives it enough cells, and drops empty cells from its end.
func split(line string) []string {
	line = strings.TrimRightFunc(line, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(",;|", r) })
	cells := strings.Fields(line)
	spaced := len(cells) >= 4 && !slices.ContainsFunc(cells, func(c string) bool { return strings.Trim(c, ",") != c || !numeric(c) })
	for _, separator := range "\t;|," {
		// Among numbers with spaces between them, a comma is a decimal mark, and a tab may be only more space.
		overruled := spaced && (separator == ',' || separator == '\t' && len(cells) == 4)
		if overruled || !strings.ContainsRune(strings.TrimSpace(line), separator) {
			continue
		}
		reader := csv.NewReader(strings.NewReader(line))
		reader.Comma = separator
		reader.LazyQuotes = true
		reader.TrimLeadingSpace = separator != '\t'
		if record, err := reader.Read(); err == nil {
			cells = record
			break
		}
	}
	for i := range cells {
		cells[i] = strings.Trim(strings.TrimSpace(cells[i]), `"'`)
	}
	for len(cells) > 0 && cells[len(cells)-1] == "" {
		cells = cells[:len(cells)-1]
	}
	return cells
}

func numeric(cell string) bool {
	_, err := parseNumber(strings.Trim(cell, `"'`))
	return err == nil
}

func parseNumber(cell string) (float64, error) {
	cell = strings.Replace(cell, ",", ".", 1)
	cell = strings.ReplaceAll(cell, "−", "-")
	return strconv.ParseFloat(cell, 64)
}

// number takes a decimal point or a decimal comma. A file with both may be grouping thousands, and is refused.
func (t *table) number(name, cell string, limit float64) (float64, error) {
	v, err := parseNumber(cell)
	if err != nil || !(math.Abs(v) <= limit) {
		return 0, fmt.Errorf("%s is %q, which is not a usable number", name, cell)
	}
	if at := strings.IndexAny(cell, ".,"); at >= 0 {
		if t.decimal != "" && t.decimal != cell[at:at+1] {
			return 0, fmt.Errorf("%s is %q, but earlier numbers have %q before their decimals; use one mark, and none for thousands", name, cell, t.decimal)
		}
		t.decimal = cell[at : at+1]
	}
	return v, nil
}

// canonicalID makes 7, 7.0 and 7,00 one id. It does not go through a float, which would merge long ids.
func canonicalID(cell string) string {
	if at := strings.IndexAny(cell, ".,"); at > 0 && strings.Trim(cell[at+1:], "0") == "" {
		return cell[:at]
	}
	return cell
}
