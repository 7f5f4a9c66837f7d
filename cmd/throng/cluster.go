package main

import (
	"errors"
	"os"
	"os/exec"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/throng/throng/internal/cli"
	"github.com/throng/throng/internal/cluster"
	"github.com/throng/throng/internal/host"
)

func clusterCommand() *cobra.Command {
	var config cluster.Config
	cmd := &cobra.Command{
		Use: "cluster", Short: "Run a cluster of separate processes on this machine, with an etcd of its own", Args: cobra.NoArgs,
		Example: "  throng cluster --workers 3 --gateways 2 --walkers 10000",
	}
	cli.CountVar(cmd, &config.Workers, "workers", 2, 1, 256, "how many workers to start")
	cli.CountVar(cmd, &config.Gateways, "gateways", 1, 1, 256, "how many gateways to start; the first gets --listen and --admin")
	cmd.Flags().StringVar(&config.Binary, "game", "", "a game's `BINARY` to run in place of the town")
	restart := cmd.Flags().Bool("restart", false, "start a new process in the place of each that ends")
	cli.ListenFlags(cmd, &config.Listen, &config.Admin)
	cli.DataFlag(cmd, &config.Data)
	store := cli.StoreFlag(cmd)
	cli.SettingsFlags(cmd)
	cli.AdminTokenFlag(cmd)
	cli.GatewayAccess(cmd, &host.Access{})
	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		if config.Binary == "" {
			config.Binary, err = os.Executable()
		} else if config.Binary, err = exec.LookPath(config.Binary); err != nil {
			return cli.Badf("--game: %w", err)
		}
		if err != nil {
			return err
		}
		config.Store, config.Log = store(), cmd.ErrOrStderr()
		config.Args, config.WorkerArgs = passOn(cmd, "config", "set", "verbose", "log-json", "admin-token-file"), passOn(cmd, "walkers")
		config.GatewayArgs = passOn(cmd, cli.AccessFlags...)
		c, err := cluster.Start(cmd.Context(), config)
		if exit, ended := errors.AsType[*exec.ExitError](err); ended && exit.ExitCode() == 2 {
			return cli.BadInput{Err: err}
		} else if err != nil {
			return err
		}
		return errors.Join(supervise(cmd, c, *restart), c.Close())
	}
	return cmd
}

// passOn returns those of some flags that were given.
func passOn(cmd *cobra.Command, names ...string) (args []string) {
	cmd.Flags().Visit(func(f *pflag.Flag) {
		values := []string{f.Value.String()}
		if many, is := f.Value.(pflag.SliceValue); is {
			values = many.GetSlice()
		}
		for i := 0; slices.Contains(names, f.Name) && i < len(values); i++ {
			args = append(args, "--"+f.Name+"="+values[i])
		}
	})
	return args
}

func supervise(cmd *cobra.Command, c *cluster.Cluster, restart bool) error {
	ctx := cmd.Context()
	log := cli.Logger(cmd)
	first := c.Live(cluster.Gateway)[0]
	err := cli.Print(cmd, struct {
		Listen    string `json:"listen"`
		Admin     string `json:"admin"`
		Inspector string `json:"inspector"`
		Etcd      string `json:"etcd"`
		File      string `json:"file"`
	}{first.Listen, first.Admin, "http://" + cli.Dialable(first.Admin), c.Etcd.URL, c.File()})
	for known := c.Live(cluster.Worker, cluster.Gateway); err == nil; {
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(100 * time.Millisecond):
		}
		live := c.Live(cluster.Worker, cluster.Gateway)
		var successors []*cluster.Process
		for _, p := range known {
			if !slices.Contains(live, p) {
				log.Warn("a process has ended", "role", p.Role, "pid", p.PID)
				successors = append(successors, p.Successor())
			}
		}
		known = live
		if len(successors) > 0 && !restart {
			err = c.Describe()
		} else if len(successors) > 0 {
			// One that does not start has ended too, and is replaced in its turn.
			known = append(known, successors...)
			if c.Add(ctx, successors...) != nil && ctx.Err() == nil {
				time.Sleep(time.Second)
			}
		}
	}
	return err
}
