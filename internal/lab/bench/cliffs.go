package bench

import (
	"fmt"
	"runtime"
	"slices"
	"time"

	"github.com/throng/throng/internal/lab/figure"
)

// CliffsOptions sizes the cliffs benchmark.
type CliffsOptions struct {
	// Only names the scenes to run. With none, all run.
	Only    []string
	Repeats int
}

// Cliff is one cost that must not grow faster than the work.
type Cliff struct {
	Name  string  `json:"name"`
	Value float64 `json:"value"`
	Limit float64 `json:"limit"`
	Unit  string  `json:"unit"`
}

// CliffsResult is each cliff's cost beside its limit.
type CliffsResult struct {
	Cases []Cliff `json:"cases"`
	// OverLimit counts the cases whose value is above their limit.
	OverLimit int `json:"over_limit"`
}

// timesTwin is the unit of a cost over that of its twin, which does the same work in a world that is smaller or plainer.
const timesTwin = "times its twin"

type cliffScene struct {
	name string
	run  func(repeats int) ([]Cliff, error)
}

var cliffScenes = []cliffScene{
	{name: "inventory", run: inventoryCliffs},
	{name: "house", run: houseCliffs},
	{name: "resume", run: resumeCliff},
	{name: "slot", run: slotCliff},
	{name: "chatter", run: chatterCliff},
	{name: "flood", run: floodCliffs},
	{name: "square", run: squareCliff},
	{name: "auction", run: auctionCliffs},
	{name: "neighbours", run: crowdedCellCliffs},
	{name: "teleports", run: teleportCliffs},
	{name: "instances", run: instanceCliffs},
	{name: "cells", run: cellCliffs},
}

// CliffScenes returns the names that [CliffsOptions.Only] takes.
func CliffScenes() (names []string) {
	for _, scene := range cliffScenes {
		names = append(names, scene.name)
	}
	return names
}

// Cliffs runs the scenes in which a real game's costs have been seen to grow faster than its work.
func Cliffs(options CliffsOptions) (r CliffsResult, err error) {
	for _, scene := range cliffScenes {
		if len(options.Only) > 0 && !slices.Contains(options.Only, scene.name) {
			continue
		}
		cases, err := scene.run(options.Repeats)
		if err != nil {
			return r, fmt.Errorf("%s: %w", scene.name, err)
		}
		r.Cases = append(r.Cases, cases...)
	}
	for _, c := range r.Cases {
		if c.Value > c.Limit {
			r.OverLimit++
		}
	}
	return r, nil
}

// overTwin measures a case and its twin by turns, and returns the median of the turns' ratios.
func overTwin(repeats int, subject, twin func() time.Duration) float64 {
	var costs, twins []float64
	runtime.GC()
	for range repeats {
		twins = append(twins, float64(twin()))
		costs = append(costs, float64(subject()))
	}
	return figure.Ratio(costs, twins)
}

// serverTime runs a scene, and returns the processor time of its workers and gateways.
func (s *scene) serverTime(ticks int) time.Duration {
	var m meter
	for ; ticks > 0 && s.err == nil; ticks-- {
		m.processor(func() { s.fail(s.Step()) })
		s.observe()
	}
	return m.cpu
}
