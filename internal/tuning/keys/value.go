package keys

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/throng/throng/relevance"
)

// Value is one field of a settings.Settings, with its limits.
type Value interface {
	// Parse sets the field from text. It does not check the limits.
	Parse(text string) error
	// Limits returns the limits in words.
	Limits() string
	// Text returns the value as a file would have it.
	Text() string
	// JSON returns the value for JSON: a number, with a time in seconds, or for a list its text.
	JSON() any
	possible() bool
}

var decimal = regexp.MustCompile(`^[+-]?(\d+(_\d+)*\.?\d*|\.\d+)([eE][+-]?\d+)?$`)

func parseNumber(text string) (float64, error) {
	v, err := strconv.ParseFloat(strings.ReplaceAll(text, "_", ""), 64)
	switch {
	case err == nil && decimal.MatchString(text):
		return v, nil
	case strings.Contains(text, ","):
		return 0, errors.New("a comma in a number is ambiguous; write a decimal point, and no thousands separator")
	}
	return 0, errors.New("it must be a finite number, with no unit")
}

func parseWhole(text string) (int, error) {
	v, err := parseNumber(text)
	if err == nil && v != math.Trunc(v) {
		err = errors.New("it must be a whole number")
	}
	return int(max(math.MinInt32, min(v, math.MaxInt32))), err
}

func formatNumber(v float64) string {
	if math.IsInf(v, 1) {
		return "inf"
	}
	return strconv.FormatFloat(v, 'f', -1, 64)
}

type number struct {
	field     *float64
	low, high float64
}

func (n number) Parse(text string) (err error) {
	*n.field, err = parseNumber(text)
	return err
}
func (n number) possible() bool { return *n.field >= n.low && *n.field <= n.high }
func (n number) Limits() string { return formatNumber(n.low) + " to " + formatNumber(n.high) }
func (n number) Text() string   { return formatNumber(*n.field) }
func (n number) JSON() any      { return *n.field }

type count[T ~int] struct {
	field     *T
	low, high int
}

func whole[T ~int](field *T, low, high int) Value {
	return count[T]{field: field, low: low, high: high}
}

func (c count[T]) Parse(text string) error {
	n, err := parseWhole(text)
	*c.field = T(n)
	return err
}
func (c count[T]) possible() bool { return int(*c.field) >= c.low && int(*c.field) <= c.high }
func (c count[T]) Limits() string { return fmt.Sprint(c.low, " to ", c.high) }
func (c count[T]) Text() string   { return strconv.Itoa(int(*c.field)) }
func (c count[T]) JSON() any      { return int(*c.field) }

type duration struct {
	field     *time.Duration
	low, high time.Duration
}

func (d duration) Parse(text string) error {
	seconds, err := parseNumber(text)
	if err == nil {
		*d.field = time.Duration(math.Round(max(-1e18, min(seconds*1e9, 1e18))))
		if *d.field > d.high {
			return fmt.Errorf("a bare number is seconds, and it must be from %s; for milliseconds write %sms", d.Limits(), text)
		}
		return nil
	}
	if strings.Contains(text, ",") {
		return err
	}
	*d.field, err = time.ParseDuration(strings.ToLower(strings.ReplaceAll(text, " ", "")))
	if err != nil {
		return errors.New("it must be a time, such as 50ms or 2s")
	}
	return nil
}
func (d duration) possible() bool { return *d.field >= d.low && *d.field <= d.high }
func (d duration) Limits() string { return formatDuration(d.low) + " to " + formatDuration(d.high) }
func (d duration) Text() string   { return formatDuration(*d.field) }
func (d duration) JSON() any      { return d.field.Seconds() }

func formatDuration(d time.Duration) string {
	text := strings.Replace(d.String(), "m0s", "m", 1)
	return strings.Replace(text, "h0m", "h", 1)
}

// eachPair reads a list such as "a:1, b:2", whose second parts are whole numbers.
func eachPair(text, form string, each func(first string, second int) error) error {
	if text == "" {
		return nil
	}
	for item := range strings.SplitSeq(text, ",") {
		item = strings.TrimSpace(item)
		first, second, found := strings.Cut(item, ":")
		first = strings.TrimSpace(first)
		if !found || first == "" {
			return fmt.Errorf("%q is not a pair; write %s", item, form)
		}
		n, err := parseWhole(strings.TrimSpace(second))
		if err == nil {
			err = each(strings.ToLower(first), n)
		}
		if err != nil {
			return fmt.Errorf("in %q, %w", item, err)
		}
	}
	return nil
}

type bands struct{ field *[]relevance.Band }

func (b bands) Parse(text string) error {
	*b.field = nil
	err := eachPair(text, "distance:interval, as in 60:1,inf:2", func(first string, interval int) (err error) {
		band := relevance.Band{Distance: math.Inf(1), Interval: interval}
		if name := strings.TrimPrefix(first, "+"); name != "inf" && name != "infinity" {
			band.Distance, err = parseNumber(first)
		}
		if err == nil && slices.ContainsFunc(*b.field, func(other relevance.Band) bool { return other.Distance == band.Distance }) {
			return errors.New("the distance has a band already")
		}
		*b.field = append(*b.field, band)
		return err
	})
	slices.SortFunc(*b.field, func(x, y relevance.Band) int { return cmp.Compare(x.Distance, y.Distance) })
	return err
}

func (b bands) possible() bool {
	return !slices.ContainsFunc(*b.field, func(band relevance.Band) bool {
		return !(band.Distance >= 0) || band.Interval < 0 || band.Interval > maxInterval
	})
}
func (bands) Limits() string { return fmt.Sprint("0 to inf, and 0 to ", maxInterval) }
func (b bands) JSON() any    { return b.Text() }

func (b bands) Text() string {
	var pairs []string
	for _, band := range *b.field {
		pairs = append(pairs, fmt.Sprint(formatNumber(band.Distance), ":", band.Interval))
	}
	return strings.Join(pairs, ",")
}

type budgets struct{ field *map[string]int }

func (b budgets) Parse(text string) error {
	*b.field = map[string]int{}
	return eachPair(text, "class:count, as in player:40,monster:30", func(class string, budget int) error {
		if _, twice := (*b.field)[class]; twice {
			return errors.New("the class has a budget already")
		}
		(*b.field)[class] = budget
		return nil
	})
}

// SetBudget gives one class a visibility budget, or with no text takes its budget away.
func SetBudget(o *relevance.Observer, class, text string) (err error) {
	if o.VisibilityBudgets == nil {
		o.VisibilityBudgets = map[string]int{}
	}
	if text == "" {
		delete(o.VisibilityBudgets, class)
		return nil
	}
	o.VisibilityBudgets[class], err = parseWhole(text)
	return err
}

func (b budgets) possible() bool {
	for _, budget := range *b.field {
		if budget < 0 || budget > many {
			return false
		}
	}
	return true
}
func (budgets) Limits() string { return fmt.Sprint("0 to ", many) }
func (b budgets) JSON() any    { return b.Text() }

func (b budgets) Text() string {
	var pairs []string
	for _, class := range slices.Sorted(maps.Keys(*b.field)) {
		pairs = append(pairs, fmt.Sprint(class, ":", (*b.field)[class]))
	}
	return strings.Join(pairs, ",")
}
