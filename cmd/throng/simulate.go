package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/throng/throng/internal/cli"
	"github.com/throng/throng/internal/lab/chaos"
)

func simulateCommand() *cobra.Command {
	var seed uint64
	var runs int
	cmd := &cobra.Command{
		Use:     "simulate",
		Short:   "Run whole worlds through crashes and partitions, and check every invariant",
		Args:    cobra.NoArgs,
		Example: "  throng simulate --seed 1 --runs 1000",
		RunE: func(cmd *cobra.Command, _ []string) error {
			var violations []chaos.Violation
			result, err := interruptible(cmd, func() (r chaos.Result, _ error) {
				r, violations = chaos.Run(seed, runs, chaos.Sabotage{})
				return r, nil
			})
			if err != nil {
				return err
			}
			errs := []error{cli.Print(cmd, result)}
			for _, v := range violations {
				errs = append(errs, fmt.Errorf("--seed %d --runs 1 replays this: on tick %d, %s: %s", v.Seed, v.Tick, v.Invariant, v.Detail))
			}
			return errors.Join(errs...)
		},
	}
	cmd.Flags().Uint64Var(&seed, "seed", 1, "the seed of the first run; each after it has the next")
	cli.CountVar(cmd, &runs, "runs", 20, 1, 1_000_000, "how many runs")
	return cmd
}
