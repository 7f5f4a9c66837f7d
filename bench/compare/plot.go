package main

import (
	"fmt"
	"math"
	"slices"
)

// The plot's frame, in pixels.
const (
	left   = 70
	right  = 600
	top    = 50
	bottom = 330
)

// draw plots milliseconds a tick against players, both on logarithmic scales.
func draw(rows []row) []byte {
	var players, millis []float64
	for _, r := range rows {
		players = append(players, float64(r.Players))
		millis = append(millis, r.ThrongMs, r.ColyseusMs, r.floorMs(), 1000.0/30)
	}
	low := math.Pow10(int(math.Floor(math.Log10(slices.Min(millis)))))
	high := math.Pow10(int(math.Ceil(math.Log10(slices.Max(millis)))))
	x := scale(slices.Min(players)/1.1, slices.Max(players)*1.1, left, right)
	y := scale(low, high, bottom, top)
	svg := []byte(`<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 720 390" font-family="sans-serif" font-size="14">
<rect width="720" height="390" fill="#fff"/>
<text x="20" y="28" font-size="16">Processor time for a tick of the plaza, in ms</text>
<text x="335" y="376" text-anchor="middle">players</text>
`)
	add := func(format string, args ...any) { svg = fmt.Appendf(svg, format+"\n", args...) }
	for ms := low; ms <= high*1.01; ms *= 10 {
		add(`<path d="M%d %.1fH%d" stroke="#ddd"/><text x="%d" y="%.1f" text-anchor="end">%.4g</text>`, left, y(ms), right, left-8, y(ms)+5, ms)
	}
	for _, n := range players {
		add(`<text x="%.1f" y="%d" text-anchor="middle">%g</text>`, x(n), bottom+22, n)
	}
	add(`<path d="M%d %.1fH%d" stroke="#555" stroke-dasharray="5 5"/><text x="%d" y="%.1f" fill="#555">one core at 30 Hz</text>`, left, y(1000.0/30), right, left+6, y(1000.0/30)-7)
	line := func(name, colour string, ms func(row) float64) {
		var points []byte
		for _, r := range rows {
			points = fmt.Appendf(points, "%.1f,%.1f ", x(float64(r.Players)), y(ms(r)))
			add(`<circle cx="%.1f" cy="%.1f" r="4" fill="%s"/>`, x(float64(r.Players)), y(ms(r)), colour)
		}
		add(`<polyline points="%s" fill="none" stroke="%s" stroke-width="2"/>`, points, colour)
		add(`<text x="%d" y="%.1f" fill="%s">%s</text>`, right+6, y(ms(rows[len(rows)-1]))+5, colour, name)
	}
	line("Colyseus", "#b4530a", func(r row) float64 { return r.ColyseusMs })
	line("Throng", "#0b62c4", func(r row) float64 { return r.ThrongMs })
	line("the floor", "#777", row.floorMs)
	return append(svg, "</svg>\n"...)
}

// floorMs is for as many pairs as Throng had.
func (r row) floorMs() float64 { return r.ThrongMs * r.Floor / r.Throng }

func scale(low, high, from, to float64) func(float64) float64 {
	return func(v float64) float64 { return from + (to-from)*math.Log(v/low)/math.Log(high/low) }
}
