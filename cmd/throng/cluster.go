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
	"github.com/throng/throng/internal/host/front"
)

func clusterCommand() *cobra.Command {
	var config cluster.Config
	cmd := &cobra.Command{
		Use:     "cluster",
		Short:   "Run a cluster of separate processes on this machine, with an etcd of its own",
		Args:    cobra.NoArgs,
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
	cli.GatewayAccess(cmd, &front.Access{})
	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		config.Binary, err = findGame(config.Binary)
		if err != nil {
			return err
		}
		config.Store = store()
		config.Log = cmd.ErrOrStderr()
		config.Args = passOn(cmd, "config", "set", "verbose", "log-json", "admin-token-file")
		config.WorkerArgs = passOn(cmd, "walkers")
		config.GatewayArgs = passOn(cmd, cli.AccessFlags...)
		c, err := cluster.Start(cmd.Context(), config)
		if exit, ended := errors.AsType[*exec.ExitError](err); ended && exit.ExitCode() == 2 {
			return cli.BadInput{Err: err}
		}
		if err != nil {
			return err
		}
		err = printCluster(cmd, c)
		if err == nil {
			err = supervise(cmd, c, *restart)
		}
		return errors.Join(err, c.Close())
	}
	return cmd
}

// findGame returns the path of the binary that --game names. If that flag is empty, it returns this program's own path.
func findGame(name string) (string, error) {
	if name == "" {
		return os.Executable()
	}
	path, err := exec.LookPath(name)
	if err != nil {
		return "", cli.Badf("--game: %w", err)
	}
	return path, nil
}

// passOn returns the arguments that pass some flags on to another process. It leaves out any flag that was not given.
func passOn(cmd *cobra.Command, names ...string) (args []string) {
	cmd.Flags().Visit(func(f *pflag.Flag) {
		if !slices.Contains(names, f.Name) {
			return
		}
		values := []string{f.Value.String()}
		if many, is := f.Value.(pflag.SliceValue); is {
			values = many.GetSlice()
		}
		for _, value := range values {
			args = append(args, "--"+f.Name+"="+value)
		}
	})
	return args
}

// printCluster prints the addresses of a cluster that has started.
func printCluster(cmd *cobra.Command, c *cluster.Cluster) error {
	first := c.Live(cluster.Gateway)[0]
	return cli.Print(cmd, struct {
		Listen    string `json:"listen"`
		Admin     string `json:"admin"`
		Inspector string `json:"inspector"`
		Etcd      string `json:"etcd"`
		File      string `json:"file"`
	}{
		Listen:    first.Listen,
		Admin:     first.Admin,
		Inspector: "http://" + cli.Dialable(first.Admin),
		Etcd:      c.Etcd.URL,
		File:      c.File(),
	})
}

// supervise watches a cluster until Ctrl-C. It logs each process that ends, and with restart, it replaces that process.
func supervise(cmd *cobra.Command, c *cluster.Cluster, restart bool) error {
	ctx := cmd.Context()
	log := cli.Logger(cmd)
	known := c.Live(cluster.Worker, cluster.Gateway)
	for {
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
		if len(successors) == 0 {
			continue
		}
		if !restart {
			if err := c.Describe(); err != nil {
				return err
			}
			continue
		}
		// A successor that does not start has ended too, and is replaced in its turn.
		known = append(known, successors...)
		err := c.Add(ctx, successors...)
		if err != nil && ctx.Err() == nil {
			time.Sleep(time.Second)
		}
	}
}
