package tuning

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/throng/throng/internal/spelling"
	"github.com/throng/throng/internal/tuning/keys"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/settings"
)

// locate puts the source of a change in front of an error about it.
func locate(c settings.Change, err error) error {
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
func Apply(s *settings.Settings, changes ...settings.Change) (warnings []string, err error) {
	next := s.Clone()
	lastChange := map[string]int{} // by the key's proper name, an index into changes
	var errs []error
	for _, i := range tiersLast(changes) {
		c := changes[i]
		name, err := set(&next, c)
		switch {
		case name == "":
			unknown := fmt.Errorf("there is no setting %q; the nearest is %s", c.Key, nearest(&next, c.Key))
			warnings = append(warnings, locate(c, unknown).Error())
		case err != nil:
			errs = append(errs, locate(c, fmt.Errorf("%s is %q; %w", name, c.Value, err)))
		default:
			lastChange[name] = i
		}
	}
	if len(errs) > 0 {
		return warnings, errors.Join(errs...)
	}
	// A conflict is blamed on the last change to any of its keys.
	for _, c := range conflicts(&next) {
		blamed := -1
		for _, name := range c.keys {
			if i, changed := lastChange[name]; changed {
				blamed = max(blamed, i)
			}
		}
		if blamed >= 0 {
			c.err = locate(changes[blamed], c.err)
		}
		errs = append(errs, c.err)
	}
	if len(errs) == 0 {
		*s = next
	}
	return warnings, errors.Join(errs...)
}

// tiersLast returns the indexes of the changes, in the order in which to make them. A priority's tiers go last,
// so that they start from the world's tiers however the changes are ordered.
func tiersLast(changes []settings.Change) []int {
	var others, tiers []int
	for i, c := range changes {
		if tableOf(c.Key) == nil {
			others = append(others, i)
		} else {
			tiers = append(tiers, i)
		}
	}
	return append(others, tiers...)
}

// set makes one change, and returns the key's proper name, or nothing if there is no such key.
func set(s *settings.Settings, c settings.Change) (name string, err error) {
	wanted := fold(c.Key)
	text := strings.TrimSpace(c.Value)
	if table := tableOf(c.Key); table != nil {
		own := table.Field(&s.Interest)
		switch {
		case wanted == fold(table.Name) && text != "":
			return table.Name, errors.New("it is a table; set its keys, such as near_radius, or give it no value to use the world's tiers")
		case wanted == fold(table.Name):
			*own = nil
			return table.Name, nil
		case *own == nil && find(s, wanted) != nil:
			*own = new(s.Interest.Tiers(table.Priority))
		}
	}
	key := find(s, wanted)
	class, isBudget := budgetClass(c.Key)
	switch {
	case key != nil:
		err = key.Parse(text)
	case isBudget:
		key = find(s, fold(keys.Budgets))
		err = keys.SetBudget(&s.Observer, class, text)
	default:
		return "", nil
	}
	if err != nil {
		return key.Name, err
	}
	return key.Name, key.Check()
}

// budgetClass returns the class in a name of the form observer.visibility_budgets.CLASS.
func budgetClass(name string) (class string, found bool) {
	parts := oneBudget.FindStringSubmatch(strings.ToLower(name))
	if parts == nil || fold(parts[1]) != fold(keys.Budgets) {
		return "", false
	}
	return strings.TrimSpace(parts[2]), true
}

func find(s *settings.Settings, folded string) *keys.Key {
	for _, k := range keys.Of(s) {
		if fold(k.Name) == folded {
			return &k
		}
	}
	return nil
}

// tableOf returns the tier table that a key is or belongs to, or nil.
func tableOf(name string) *keys.TierTable {
	for i := range keys.TierTables {
		if strings.HasPrefix(fold(name), fold(keys.TierTables[i].Name)) {
			return &keys.TierTables[i]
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
func nearest(s *settings.Settings, name string) string {
	wanted := fold(wire.CutText(name, 100))
	distance := func(k keys.Key) int {
		_, bare, _ := strings.Cut(k.Name, ".")
		if bare == "" {
			return spelling.Edits(wanted, fold(k.Name))
		}
		return min(spelling.Edits(wanted, fold(k.Name)), spelling.Edits(wanted, fold(bare)))
	}
	return slices.MinFunc(keys.Of(s), func(a, b keys.Key) int { return distance(a) - distance(b) }).Name
}
