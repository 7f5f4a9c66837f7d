package settings

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/throng/throng/internal/spelling"
	"github.com/throng/throng/internal/wire"
)

// Change is one value for one key, as somebody wrote them.
type Change struct {
	Key, Value string
	// Source says where, for messages: a file and its line, or a flag.
	Source string
}

func (c Change) locate(err error) error {
	if c.Source == "" {
		return err
	}
	return fmt.Errorf("%s: %w", c.Source, err)
}

// Apply makes some changes, of which a later one beats an earlier. If any is malformed or impossible it makes
// none, and the error has a line for each. An unknown key changes nothing, and gets a warning.
//
// A priority's own tiers start as the ones that it had, and an empty value for their table takes them away.
// observer.visibility_budgets.CLASS sets one class's budget, or with an empty value clears it.
func (s *Settings) Apply(changes ...Change) (warnings []string, err error) {
	next := s.Clone()
	blame := map[string]int{}
	var errs []error
	// Tiers go last, so that they start from the world's however the changes are ordered.
	for _, tiers := range []bool{false, true} {
		for i, c := range changes {
			if (tableOf(c.Key) != nil) != tiers {
				continue
			}
			switch name, err := next.set(c); {
			case name == "":
				warnings = append(warnings, c.locate(fmt.Errorf("there is no setting %q; the nearest is %s", c.Key, next.nearest(c.Key))).Error())
			case err != nil:
				errs = append(errs, c.locate(fmt.Errorf("%s is %q; %w", name, c.Value, err)))
			default:
				blame[name] = i + 1
			}
		}
	}
	if len(errs) > 0 {
		return warnings, errors.Join(errs...)
	}
	for _, c := range next.conflicts() {
		last := 0
		for _, name := range c.keys {
			last = max(last, blame[name])
		}
		if last > 0 {
			c.err = changes[last-1].locate(c.err)
		}
		errs = append(errs, c.err)
	}
	if len(errs) == 0 {
		*s = next
	}
	return warnings, errors.Join(errs...)
}

// set makes one change, and returns the key's proper name, or nothing if there is no such key.
func (s *Settings) set(c Change) (name string, err error) {
	wanted := fold(c.Key)
	text := strings.TrimSpace(c.Value)
	if table := tableOf(c.Key); table != nil {
		switch own := table.of(s); {
		case wanted == fold(table.name) && text != "":
			return table.name, errors.New("it is a table; set its keys, such as near_radius, or give it no value to use the world's tiers")
		case wanted == fold(table.name):
			*own = nil
			return table.name, nil
		case *own == nil && s.find(wanted) != nil:
			*own = new(s.Interest.Tiers(table.priority))
		}
	}
	k := s.find(wanted)
	if one := oneBudget.FindStringSubmatch(strings.ToLower(c.Key)); k == nil && one != nil && fold(one[1]) == fold(budgetsKey) {
		k, err = s.find(fold(budgetsKey)), budgets{&s.Observer.VisibilityBudgets}.setOne(strings.TrimSpace(one[2]), text)
	} else if k == nil {
		return "", nil
	} else {
		err = k.parse(text)
	}
	if err == nil {
		err = k.check()
	}
	return k.name, err
}

func (s *Settings) find(folded string) *key {
	for _, k := range s.keys() {
		if fold(k.name) == folded {
			return &k
		}
	}
	return nil
}

func tableOf(name string) *tierTable {
	for i := range tierTables {
		if strings.HasPrefix(fold(name), fold(tierTables[i].name)) {
			return &tierTables[i]
		}
	}
	return nil
}

var (
	punctuation = regexp.MustCompile(`[^\pL\pN]+`)
	oneBudget   = regexp.MustCompile(`^(.*?budgets)[^\pL\pN]+(.+)`)
)

// fold makes all the spellings of a key one.
func fold(name string) string {
	return strings.TrimPrefix(strings.ToLower(punctuation.ReplaceAllString(name, "")), "throng")
}

// nearest returns the key that is fewest edits away, with or without its table.
func (s *Settings) nearest(name string) string {
	wanted := fold(wire.CutText(name, 100))
	distance := func(k key) int {
		_, bare, _ := strings.Cut(k.name, ".")
		if bare == "" {
			return spelling.Edits(wanted, fold(k.name))
		}
		return min(spelling.Edits(wanted, fold(k.name)), spelling.Edits(wanted, fold(bare)))
	}
	return slices.MinFunc(s.keys(), func(a, b key) int { return distance(a) - distance(b) }).name
}
