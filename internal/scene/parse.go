package scene

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/throng/throng/internal/textfile"
)

// pointZero finds a whole number as a data frame writes it.
var pointZero = regexp.MustCompile(`(:\s*\d+)\.0([\s,}])`)

// parser walks the outer object itself, so as to know the line of each part.
type parser struct {
	*json.Decoder
	name, text string
	// offset is in the part that is being read.
	offset   int64
	scene    Scene
	lines    map[uint64]int // by id
	warnings []string
}

// Parse reads a scene. name is for messages. A key that it does not know gets a warning.
func Parse(name string, data []byte) (_ *Scene, warnings []string, err error) {
	text, err := textfile.Read(name, data)
	if err != nil {
		return nil, nil, err
	}
	p := &parser{name: name, text: text, lines: map[uint64]int{}}
	p.Decoder = json.NewDecoder(strings.NewReader(p.text))
	if err = json.Unmarshal([]byte(p.text), new(json.RawMessage)); err == nil {
		err = p.readScene()
	} else if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		p.offset, err = syntax.Offset, fmt.Errorf("it is not JSON: %w", err)
	}
	if err != nil {
		return nil, nil, p.locate(err)
	}
	return &p.scene, p.warnings, nil
}

func (p *parser) line() int { return textfile.LineAt(p.text, p.offset) }

func (p *parser) locate(err error) error {
	return &textfile.Error{File: p.name, Line: p.line(), Err: err}
}

// next returns the next token, which exists because the whole text is JSON.
func (p *parser) next() json.Token {
	token, _ := p.Token()
	p.offset = p.InputOffset()
	return token
}

func (p *parser) readScene() (err error) {
	const form = `a scene is {"viewer": {…}, "entities": […]}`
	if p.next() != json.Delim('{') {
		return errors.New(form)
	}
	listed := false
	for err == nil && p.More() {
		switch key := fmt.Sprint(p.next()); strings.ToLower(key) {
		case "viewer":
			if err = p.read(&p.scene.Viewer); err == nil {
				err = p.scene.Viewer.check()
			}
		case "entities":
			listed, err = true, p.readEntities()
		default:
			p.warn(key)
			err = p.Decode(new(json.RawMessage))
		}
	}
	if err == nil && !listed {
		return errors.New("there are no entities; " + form)
	}
	return err
}

func (p *parser) readEntities() error {
	if p.next() != json.Delim('[') {
		return errors.New("entities must be a list")
	}
	for p.More() {
		e := Entity{UpdateInterval: 1}
		if err := p.read(&e); err != nil {
			return err
		}
		if err := e.check(); err != nil {
			return err
		}
		if first := p.lines[*e.ID]; first != 0 {
			return fmt.Errorf("id %d is used on line %d already", *e.ID, first)
		}
		p.scene.Entities, p.lines[*e.ID] = append(p.scene.Entities, e), p.line()
	}
	p.next()
	return nil
}

func (p *parser) read(into any) error {
	var raw json.RawMessage
	if err := p.Decode(&raw); err != nil {
		return err
	}
	p.offset = p.InputOffset() - int64(len(raw)) + 1
	var keys map[string]json.RawMessage
	if json.Unmarshal(raw, &keys) != nil {
		return fmt.Errorf("%.40s must be an object", strings.Join(strings.Fields(string(raw)), " "))
	}
	known := reflect.VisibleFields(reflect.TypeOf(into).Elem())
	for _, key := range slices.Sorted(maps.Keys(keys)) {
		if !slices.ContainsFunc(known, func(f reflect.StructField) bool { return strings.EqualFold(f.Tag.Get("json"), key) }) {
			p.warn(key)
		}
	}
	err := json.Unmarshal(pointZero.ReplaceAll(raw, []byte("$1  $2")), into)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		p.offset += wrong.Offset - 1
		return fmt.Errorf("%s must be %s, not this %s", wrong.Field, map[reflect.Kind]string{
			reflect.Bool: "true or false", reflect.String: "text", reflect.Slice: "a list", reflect.Float64: "a number",
			reflect.Int: "a whole number", reflect.Uint64: "a whole number from 0 up",
		}[wrong.Type.Kind()], wrong.Value)
	}
	return err
}

func (p *parser) warn(key string) {
	p.warnings = append(p.warnings, p.locate(fmt.Errorf("the key %q is unknown, and is ignored", key)).Error())
}

func (p position) check() error {
	if len(p) != 3 || slices.ContainsFunc(p, func(v *float64) bool { return v == nil || math.Abs(*v) > 1e12 }) {
		return errors.New("position must be [x, y, z], in metres")
	}
	return nil
}

func (v *Viewer) check() error {
	switch {
	case v.AbilityRange < 0:
		return errors.New("longest_ability_range cannot be negative")
	case v.Position != nil:
		return v.Position.check()
	}
	return nil
}

func (e *Entity) check() error {
	switch _, known := e.priority(); {
	case e.ID == nil:
		return errors.New("an entity needs an id")
	case !known:
		return fmt.Errorf("priority is %q; use normal, high, low or background", e.Priority)
	case e.Speed < 0 || e.Range < 0:
		return errors.New("speed and range cannot be negative")
	case e.UpdateInterval < 1 || e.UpdateInterval > math.MaxUint8:
		return fmt.Errorf("update_interval is %d; it must be from 1 to 255", e.UpdateInterval)
	}
	return e.Position.check()
}
