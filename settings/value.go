package settings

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

// value is one field of a Settings, with its limits.
type value interface {
	parse(text string) error
	possible() bool
	limits() string
	text() string
	plain() any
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
	p         *float64
	low, high float64
}

func (n number) parse(text string) (err error) {
	*n.p, err = parseNumber(text)
	return err
}
func (n number) possible() bool { return *n.p >= n.low && *n.p <= n.high }
func (n number) limits() string { return formatNumber(n.low) + " to " + formatNumber(n.high) }
func (n number) text() string   { return formatNumber(*n.p) }
func (n number) plain() any     { return *n.p }

type count[T ~int] struct {
	p         *T
	low, high int
}

func whole[T ~int](p *T, low, high int) value { return count[T]{p, low, high} }

func (c count[T]) parse(text string) error {
	n, err := parseWhole(text)
	*c.p = T(n)
	return err
}
func (c count[T]) possible() bool { return int(*c.p) >= c.low && int(*c.p) <= c.high }
func (c count[T]) limits() string { return fmt.Sprint(c.low, " to ", c.high) }
func (c count[T]) text() string   { return strconv.Itoa(int(*c.p)) }
func (c count[T]) plain() any     { return int(*c.p) }

type duration struct {
	p         *time.Duration
	low, high time.Duration
}

func (d duration) parse(text string) error {
	seconds, err := parseNumber(text)
	if err == nil {
		*d.p = time.Duration(math.Round(max(-1e18, min(seconds*1e9, 1e18))))
		if *d.p > d.high {
			return fmt.Errorf("a bare number is seconds, and it must be from %s; for milliseconds write %sms", d.limits(), text)
		}
		return nil
	}
	if strings.Contains(text, ",") {
		return err
	}
	if *d.p, err = time.ParseDuration(strings.ToLower(strings.ReplaceAll(text, " ", ""))); err != nil {
		return errors.New("it must be a time, such as 50ms or 2s")
	}
	return nil
}
func (d duration) possible() bool { return *d.p >= d.low && *d.p <= d.high }
func (d duration) limits() string { return formatDuration(d.low) + " to " + formatDuration(d.high) }
func (d duration) text() string   { return formatDuration(*d.p) }
func (d duration) plain() any     { return d.p.Seconds() }

func formatDuration(d time.Duration) string {
	return strings.Replace(strings.Replace(d.String(), "m0s", "m", 1), "h0m", "h", 1)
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

type bands struct{ p *[]relevance.Band }

func (b bands) parse(text string) error {
	*b.p = nil
	err := eachPair(text, "distance:interval, as in 60:1,inf:2", func(first string, interval int) (err error) {
		band := relevance.Band{Distance: math.Inf(1), Interval: interval}
		if name := strings.TrimPrefix(first, "+"); name != "inf" && name != "infinity" {
			band.Distance, err = parseNumber(first)
		}
		if err == nil && slices.ContainsFunc(*b.p, func(other relevance.Band) bool { return other.Distance == band.Distance }) {
			return errors.New("the distance has a band already")
		}
		*b.p = append(*b.p, band)
		return err
	})
	slices.SortFunc(*b.p, func(x, y relevance.Band) int { return cmp.Compare(x.Distance, y.Distance) })
	return err
}

func (b bands) possible() bool {
	return !slices.ContainsFunc(*b.p, func(band relevance.Band) bool {
		return !(band.Distance >= 0) || band.Interval < 0 || band.Interval > maxInterval
	})
}
func (bands) limits() string { return fmt.Sprint("0 to inf, and 0 to ", maxInterval) }
func (b bands) plain() any   { return b.text() }

func (b bands) text() string {
	var pairs []string
	for _, band := range *b.p {
		pairs = append(pairs, fmt.Sprint(formatNumber(band.Distance), ":", band.Interval))
	}
	return strings.Join(pairs, ",")
}

type budgets struct{ p *map[string]int }

func (b budgets) parse(text string) error {
	*b.p = map[string]int{}
	return eachPair(text, "class:count, as in player:40,monster:30", func(class string, budget int) error {
		if _, twice := (*b.p)[class]; twice {
			return errors.New("the class has a budget already")
		}
		(*b.p)[class] = budget
		return nil
	})
}

// setOne gives one class a budget, or with no text takes it away.
func (b budgets) setOne(class, text string) (err error) {
	if *b.p == nil {
		*b.p = map[string]int{}
	}
	if text == "" {
		delete(*b.p, class)
	} else {
		(*b.p)[class], err = parseWhole(text)
	}
	return err
}

func (b budgets) possible() bool {
	for _, budget := range *b.p {
		if budget < 0 || budget > many {
			return false
		}
	}
	return true
}
func (budgets) limits() string { return fmt.Sprint("0 to ", many) }
func (b budgets) plain() any   { return b.text() }

func (b budgets) text() string {
	var pairs []string
	for _, class := range slices.Sorted(maps.Keys(*b.p)) {
		pairs = append(pairs, fmt.Sprint(class, ":", (*b.p)[class]))
	}
	return strings.Join(pairs, ",")
}
