package tuning

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/throng/throng/internal/textfile"
	"github.com/throng/throng/settings"
)

// FromEnvironment returns the changes that the THRONG_ variables among some NAME=value pairs make.
func FromEnvironment(environment []string) (changes []settings.Change) {
	for _, pair := range slices.Sorted(slices.Values(environment)) {
		name, value, _ := strings.Cut(pair, "=")
		if strings.HasPrefix(strings.ToUpper(name), "THRONG_") {
			changes = append(changes, settings.Change{Key: name, Value: strings.Trim(value, ` "'`), Source: "the environment"})
		}
	}
	return changes
}

// Parse returns the changes in a file of TOML, key=value lines or JSON. The file is UTF-8, or UTF-16 with a byte order mark.
// name is for messages.
func Parse(name string, data []byte) ([]settings.Change, error) {
	text, err := textfile.Read(name, data)
	if err != nil {
		return nil, err
	}
	f := &file{name: name, text: text}
	read := f.readLines
	if strings.HasPrefix(strings.TrimSpace(f.text), "{") {
		read = f.readJSON
	}
	if err := read(); err != nil {
		return nil, &textfile.Error{File: name, Line: f.line, Err: err}
	}
	return f.changes, nil
}

// file is a settings file that is being read.
type file struct {
	name, text string
	line       int
	changes    []settings.Change
}

var (
	comment = regexp.MustCompile(`(#|(^|\s)(;|//)).*`)
	heading = regexp.MustCompile(`^\[([^\[\]]*)\]$`)
	unquote = strings.NewReplacer(`"`, "", "'", "")
	// Word processors curl quotes.
	straighten = strings.NewReplacer("“", `"`, "”", `"`, "‘", "'", "’", "'")
)

// maxValueLines limits the search for the end of an array.
const maxValueLines = 200

// readLines takes the lines apart itself, since a value may be bare, and leaves any other value to TOML.
func (f *file) readLines() error {
	lines := strings.Split(straighten.Replace(f.text), "\n")
	table := ""
	for i := 0; i < len(lines); i++ {
		f.line = i + 1
		bare := strings.TrimSpace(comment.ReplaceAllString(lines[i], ""))
		key, value, found := strings.Cut(bare, "=")
		key = strings.TrimSpace(unquote.Replace(key))
		key = strings.TrimPrefix(key, "export ")
		value = strings.TrimSpace(value)
		named := heading.FindStringSubmatch(bare)
		switch {
		case bare == "":
		case named != nil:
			table = strings.TrimSpace(unquote.Replace(named[1])) + "."
		case !found || key == "":
			return fmt.Errorf("%.60q is not key = value, a [table] or a comment", bare)
		case value == "" || !strings.ContainsAny(value[:1], `"'[{`):
			f.add(table+key, value)
		default:
			parsed, more, err := parseTOML(value, lines[i+1:min(len(lines), i+maxValueLines)])
			if err != nil {
				return fmt.Errorf("the value of %s: %w", table+key, err)
			}
			f.add(table+key, parsed)
			i += more
		}
	}
	return nil
}

// parseTOML reads a value that may run on into the following lines, and returns how many of those it took.
func parseTOML(start string, following []string) (value any, more int, first error) {
	for text := "v = " + start; ; more++ {
		var document struct{ V any }
		err := toml.Unmarshal([]byte(text), &document)
		if err == nil {
			return document.V, more, nil
		}
		first = cmp.Or(first, err)
		if more == len(following) {
			return nil, 0, errors.New(strings.TrimPrefix(first.Error(), "toml: "))
		}
		text += "\n" + following[more]
	}
}

func (f *file) readJSON() error {
	if err := json.Unmarshal([]byte(f.text), new(any)); err != nil {
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			f.line = textfile.LineAt(f.text, syntax.Offset)
		}
		return err
	}
	d := json.NewDecoder(strings.NewReader(f.text))
	d.UseNumber()
	return f.readObject(d, "")
}

// readObject goes key by key, so as to know the line of each.
func (f *file) readObject(d *json.Decoder, table string) error {
	_, err := d.Token()
	if !d.More() && table != "" {
		f.add(strings.TrimSuffix(table, "."), nil)
	}
	for err == nil && d.More() {
		key, _ := d.Token() // the whole text is JSON
		f.line = textfile.LineAt(f.text, d.InputOffset())
		if strings.HasPrefix(strings.TrimLeft(f.text[d.InputOffset():], ": \t\n"), "{") {
			err = f.readObject(d, fmt.Sprint(table, key, "."))
			continue
		}
		var value any
		err = d.Decode(&value)
		if err == nil {
			f.add(fmt.Sprint(table, key), value)
		}
	}
	_, _ = d.Token()
	return err
}

// add makes a change of a value, or of each value in a table.
func (f *file) add(key string, value any) {
	table, isTable := value.(map[string]any)
	if len(table) == 0 || !isTable {
		f.changes = append(f.changes, settings.Change{Key: key, Value: textOf(value, ","), Source: fmt.Sprint(f.name, ":", f.line)})
	}
	for _, name := range slices.Sorted(maps.Keys(table)) {
		f.add(key+"."+name, table[name])
	}
}

// textOf writes a list as a flag would have it, so that [[60, 1], [inf, 2]] is 60:1,inf:2.
func textOf(value any, separator string) string {
	switch v := value.(type) {
	case nil:
		return ""
	case map[string]any:
		if len(v) == 0 {
			return ""
		}
	case []any:
		var items []string
		for _, item := range v {
			items = append(items, textOf(item, ":"))
		}
		return strings.Join(items, separator)
	}
	return fmt.Sprint(value)
}
