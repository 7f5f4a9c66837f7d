package main

import (
	"errors"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/throng/throng"
	"github.com/throng/throng/internal/cli"
	"github.com/throng/throng/internal/lab/bench"
	"github.com/throng/throng/internal/lab/failover"
	"github.com/throng/throng/internal/lab/tracks"
)

func benchCommand() *cobra.Command {
	group := cli.Group("bench", "Measure the engine; docs/performance.md has the methods", "  throng bench crowd --json")
	group.AddCommand(benchCrowd(), benchSquare(), benchPlaza(), benchReplay(), benchWorker(), benchCliffs(), benchOperations())
	group.AddCommand(benchSmooth(), benchHits(), benchCasts(), benchSeams(), benchFailover())
	group.AddCommand(realBenchmarks()...)
	return group
}

// benchmark returns a command that prints what run measures.
func benchmark[R any](use, short, example string, run func(args []string) (R, error)) *cobra.Command {
	return &cobra.Command{
		Use:     use,
		Short:   short,
		Example: "  throng bench " + example,
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, args []string) error {
			result, err := interruptible(cmd, func() (R, error) { return run(args) })
			if err != nil {
				return err
			}
			return cli.Print(cmd, result)
		},
	}
}

func benchCrowd() *cobra.Command {
	var options bench.CrowdOptions
	var tiers string
	cmd := benchmark("crowd", "Bandwidth for one client in a town", "crowd --tiers default", func([]string) (bench.CrowdResult, error) {
		options.DefaultTiers = tiers == "default"
		if !options.DefaultTiers && tiers != "crowd" {
			return bench.CrowdResult{}, cli.Badf("--tiers is %q; use crowd or default", tiers)
		}
		return bench.Crowd(options)
	})
	cmd.Flags().StringVar(&tiers, "tiers", "crowd", "crowd or default")
	cmd.Flags().BoolVar(&options.Swarms, "swarms", false, "add 20 swarms, each with 200 bytes of rated state")
	options.Configure = configurer(cmd)
	cli.CountVar(cmd, &options.Seconds, "seconds", 30, 1, 3600, "simulated seconds to measure")
	return cmd
}

// configurer adds --config and --set to a command, and returns the function that applies them to a game.
func configurer(cmd *cobra.Command) func(*throng.Game) error {
	sources := cli.SettingsFlags(cmd)
	return func(game *throng.Game) error { return sources.Apply(game) }
}

func benchSquare() *cobra.Command {
	var options bench.SquareOptions
	cmd := benchmark("square", "Bandwidth and ranking for a crowd of characters", "square --set observer.visibility_budget=20",
		func([]string) (bench.SquareResult, error) { return bench.Square(options) })
	cli.CountVar(cmd, &options.Players, "players", 500, 2, 4000, "players, each a client")
	cli.CountVar(cmd, &options.Seconds, "seconds", 10, 1, 3600, "simulated seconds to measure")
	options.Configure = configurer(cmd)
	return cmd
}

func benchPlaza() *cobra.Command {
	var options bench.PlazaOptions
	cmd := benchmark("plaza", "CPU and bandwidth when everyone sees everyone, beside the floor", "plaza --players 2000",
		func([]string) (bench.PlazaResult, error) { return bench.Plaza(options) })
	cli.CountVar(cmd, &options.Players, "players", 1000, 2, 10_000, "players, each a client")
	cli.CountVar(cmd, &options.Repeats, "repeats", 5, 1, 100, "the most runs to take the median of, within 30 s")
	return cmd
}

func benchWorker() *cobra.Command {
	var options bench.WorkerOptions
	cmd := benchmark("worker", "What an entity costs to run, beside a bare loop", "worker --json",
		func([]string) (bench.WorkerResult, error) { return bench.Worker(options) })
	cli.CountVar(cmd, &options.Sleepers, "sleepers", 1_000_000, 1000, 3_000_000, "sleepers in the fourth case; the fifth has a tenth as many walkers")
	cli.CountVar(cmd, &options.Repeats, "repeats", 7, 1, 100, "the most runs to take the median of, within 30 s")
	return cmd
}

func benchCliffs() *cobra.Command {
	var options bench.CliffsOptions
	cmd := benchmark("cliffs", "Whether cost follows what changed, in the scenes of a real game", "cliffs --only inventory",
		func([]string) (bench.CliffsResult, error) {
			for _, name := range options.Only {
				if !slices.Contains(bench.CliffScenes(), name) {
					return bench.CliffsResult{}, cli.Badf("--only has %q; use %s", name, strings.Join(bench.CliffScenes(), ", "))
				}
			}
			return bench.Cliffs(options)
		})
	cmd.Flags().StringSliceVar(&options.Only, "only", nil, "the scenes to run, of "+strings.Join(bench.CliffScenes(), ", "))
	cli.CountVar(cmd, &options.Repeats, "repeats", 5, 1, 100, "the turns of each timed case and its twin, to take the median of")
	return cmd
}

func benchOperations() *cobra.Command {
	var repeats int
	cmd := benchmark("operations", "What each thing that game code does costs its worker", "operations --json",
		func([]string) (bench.OperationsResult, error) { return bench.Operations(repeats) })
	cli.CountVar(cmd, &repeats, "repeats", 5, 1, 20, "the turns to take the median of")
	return cmd
}

func benchSeams() *cobra.Command {
	var options bench.SeamsOptions
	cmd := benchmark("seams", "What it costs to run one world on 1, 2, 4 and 16 workers", "seams --json",
		func([]string) (bench.SeamsResult, error) { return bench.Seams(options) })
	cli.CountVar(cmd, &options.Walkers, "walkers", 20_000, 1000, 1_000_000, "walkers; there is a client for every 200")
	cli.CountVar(cmd, &options.Repeats, "repeats", 9, 1, 100, "the most runs to take the median of, within 30 s")
	return cmd
}

func benchSmooth() *cobra.Command {
	var options bench.SmoothOptions
	cmd := benchmark("smooth", "Stalls and jumps that a player would see on a bad link", "smooth --json",
		func([]string) (bench.SmoothResult, error) { return bench.Smooth(options) })
	cli.CountVar(cmd, &options.Seconds, "seconds", 60, 2, 3600, "simulated seconds to draw")
	return cmd
}

func benchHits() *cobra.Command {
	var options bench.HitsOptions
	cmd := benchmark("hits", "How far from where they were drawn targets are tested", "hits --json",
		func([]string) (bench.HitsResult, error) { return bench.Hits(options) })
	cli.CountVar(cmd, &options.Shots, "shots", 24_000, 1000, 1_000_000, "shots, shared among the links and the tick rates")
	return cmd
}

func benchCasts() *cobra.Command {
	return benchmark("casts", "Bytes that an ability's messages cost an observer", "casts --json",
		func([]string) (bench.CastsResult, error) { return bench.Casts() })
}

func benchReplay() *cobra.Command {
	var frameRate float64
	cmd := benchmark("replay FILE", "Bandwidth for recorded tracks: rows of frame, id, x and z", "replay tracks.csv --frame-rate 25",
		func(args []string) (r bench.ReplayResult, err error) {
			if !(frameRate > 0 && frameRate <= 1e9) {
				return r, cli.Badf("--frame-rate is %v; it must be above 0", frameRate)
			}
			data, err := os.ReadFile(args[0])
			if err != nil {
				return r, cli.BadInput{Err: err}
			}
			all, err := tracks.Parse(args[0], data)
			if err != nil {
				return r, cli.BadInput{Err: err}
			}
			r, err = bench.Replay(all, frameRate)
			if _, tooLong := errors.AsType[*bench.TooLongError](err); tooLong {
				return r, cli.Badf("%s: %w", args[0], err)
			}
			return r, err
		})
	cmd.Args = cobra.ExactArgs(1)
	cmd.Flags().Float64Var(&frameRate, "frame-rate", 25, "the recording's frames a second")
	return cmd
}

func benchFailover() *cobra.Command {
	var options failover.Options
	var freeze, outage int
	cmd := &cobra.Command{
		Use:     "failover",
		Short:   "What it costs to lose each part of a cluster of real processes",
		Args:    cobra.NoArgs,
		Example: "  throng bench failover --store postgres://throng@127.0.0.1:5432/scratch",
	}
	cli.CountVar(cmd, &options.Walkers, "walkers", 10_000, 1000, 1_000_000, "how many walkers the town has")
	cli.CountVar(cmd, &options.Bots, "bots", 50, 2, 1000, "how many bots play")
	cli.CountVar(cmd, &freeze, "freeze", 10, 4, 600, "for how many seconds a worker is frozen")
	cli.CountVar(cmd, &outage, "outage", 30, 1, 600, "for how many seconds the store is away, and then etcd")
	cmd.Flags().StringVar(&options.Store, "store", "", "the `URL` of an empty PostgreSQL database, in which a town is left; by default SQLite is used")
	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		options.Freeze = time.Duration(freeze) * time.Second
		options.Outage = time.Duration(outage) * time.Second
		options.Log = processLog(cmd)
		options.Progress = func(fault string) { cli.Logger(cmd).Info("next", "fault", fault) }
		if options.Binary, err = os.Executable(); err != nil {
			return err
		}
		result, err := failover.Run(cmd.Context(), options)
		if len(result.Faults) == 0 {
			return err
		}
		return errors.Join(cli.Print(cmd, result), err)
	}
	return cmd
}
