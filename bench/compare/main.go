// Compare runs the plaza on Throng, the floor and Colyseus by turns, and prints the ratios. Run it from the repository's root.
// It needs Node, and installs Colyseus under bench/colyseus.
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/throng/throng/internal/cli"
	"github.com/throng/throng/internal/lab/bench"
	"github.com/throng/throng/internal/lab/figure"
)

const peerDir = "bench/colyseus"

// row is one size of plaza. Times are nanoseconds a pair.
type row struct {
	Players        int     `json:"players"`
	Throng         float64 `json:"throng_ns"`
	Floor          float64 `json:"floor_ns"`
	Colyseus       float64 `json:"colyseus_ns"`
	OverFloor      float64 `json:"over_floor"`
	UnderColyseus  float64 `json:"under_colyseus"`
	BytesOverFloor float64 `json:"bytes_over_floor"`
	BytesUnder     float64 `json:"bytes_under_colyseus"`
	ThrongMs       float64 `json:"throng_ms_per_tick"`
	ColyseusMs     float64 `json:"colyseus_ms_per_tick"`
}

func main() {
	var sizes []int
	var repeats int
	var plot string
	cmd := &cobra.Command{
		Use:           "compare",
		Short:         "Run the plaza on Throng, the floor and Colyseus",
		Example:       "  go run ./bench/compare --players 250,500 --plot plaza.svg",
		Args:          cobra.NoArgs,
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	cmd.Flags().Bool("json", false, "print the result as one JSON object")
	cmd.Flags().IntSliceVar(&sizes, "players", []int{250, 500, 1000, 2000}, "the sizes of plaza")
	cmd.Flags().StringVar(&plot, "plot", "", "an SVG `FILE` to draw the cost against players in")
	cli.CountVar(cmd, &repeats, "repeats", 3, 1, 100, "the runs to take the median of")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		for _, args := range [][]string{{"ci", "--ignore-scripts"}, {"run", "build"}} {
			if _, err := inPeer(cmd.Context(), "npm", args...); err != nil {
				return err
			}
		}
		var rows []row
		for _, players := range sizes {
			if players < 2 {
				return cli.Badf("--players has %d; each must be 2 or more", players)
			}
			r, err := compare(cmd.Context(), players, repeats)
			if err != nil {
				return err
			}
			rows = append(rows, r)
		}
		result := struct {
			Sizes []row `json:"sizes"`
		}{rows}
		if err := cli.Print(cmd, result); err != nil || plot == "" {
			return err
		}
		return os.WriteFile(plot, draw(rows), 0o666)
	}
	cli.Main(cmd)
}

func inPeer(ctx context.Context, program string, args ...string) ([]byte, error) {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir = peerDir
	cmd.Stderr = os.Stderr
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("running %s in %s: %w", program, peerDir, err)
	}
	return out, nil
}

func compare(ctx context.Context, players, repeats int) (row, error) {
	var ours, theirs bench.PlazaResult
	var throng, floor, colyseus, throngMs, colyseusMs []float64
	for range repeats {
		out, err := inPeer(ctx, "node", "build/plaza.js", strconv.Itoa(players))
		if err == nil {
			err = json.Unmarshal(out, &theirs)
		}
		if err == nil {
			ours, err = bench.Plaza(bench.PlazaOptions{Players: players, Repeats: 3})
		}
		if err != nil {
			return row{}, err
		}
		throng = append(throng, ours.NanosPerPair)
		floor = append(floor, ours.FloorNanosPerPair)
		colyseus = append(colyseus, theirs.NanosPerPair)
		throngMs = append(throngMs, ours.CPUMillisPerTick)
		colyseusMs = append(colyseusMs, theirs.CPUMillisPerTick)
	}
	return row{
		Players:        players,
		Throng:         figure.RoundedMedian(throng),
		Floor:          figure.RoundedMedian(floor),
		Colyseus:       figure.RoundedMedian(colyseus),
		OverFloor:      figure.Ratio(throng, floor),
		UnderColyseus:  figure.Ratio(colyseus, throng),
		BytesOverFloor: ours.BytesOverFloor,
		BytesUnder:     figure.Round(theirs.KbitPerClient / ours.KbitPerClient),
		ThrongMs:       figure.RoundedMedian(throngMs),
		ColyseusMs:     figure.RoundedMedian(colyseusMs),
	}, nil
}
