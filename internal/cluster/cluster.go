// Package cluster runs a cluster on one machine: real processes of a game's binary, round an etcd of its own.
// Only cmd/throng and tests may import it, since it links etcd's server.
package cluster

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/throng/throng/internal/cli"
	"github.com/throng/throng/internal/store/sqlite"
)

const anyPort = "127.0.0.1:0"

// Config sets up a cluster.
type Config struct {
	// Binary is the path of the game's program.
	Binary string
	// Args go to every process. WorkerArgs and GatewayArgs go to the processes of one role.
	Args, WorkerArgs, GatewayArgs []string
	Workers, Gateways             int
	// Data is the folder for the cluster's files. The store is there too, unless Store has the URL of another.
	Data, Store string
	// Listen and Admin are the first gateway's addresses.
	Listen, Admin string
	// Log gets the processes' logs, from several goroutines at once.
	Log io.Writer
}

// Cluster is a running cluster. Its Config may be changed, for the processes that are added later.
type Cluster struct {
	Config
	Etcd       Etcd
	SecretFile string

	folder    *sqlite.Database
	mu        sync.Mutex
	processes []*Process
}

// Start starts a cluster, and returns once every process is ready.
func Start(ctx context.Context, config Config) (*Cluster, error) {
	c := &Cluster{Config: config}
	if err := c.start(ctx); err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return c, nil
}

func (c *Cluster) start(ctx context.Context) (err error) {
	if c.Data, err = filepath.Abs(c.Data); err != nil {
		return err
	}
	// Holding the database open keeps any other server out of the folder.
	if c.folder, err = sqlite.Open(c.Data); err != nil {
		return fmt.Errorf("cannot open the world in %s: %w", c.Data, err)
	}
	c.Store = cmp.Or(c.Store, "sqlite:"+filepath.Join(c.Data, sqlite.File))
	c.SecretFile = filepath.Join(c.Data, "cluster.secret")
	c.Etcd.Dir = filepath.Join(c.Data, "cluster.etcd")
	if _, err := os.Stat(c.File()); err == nil {
		// The last run crashed, and its leases would only have to be waited out.
		if err := os.RemoveAll(c.Etcd.Dir); err != nil {
			return err
		}
	}
	if err := os.WriteFile(c.SecretFile, []byte(rand.Text()+"\n"), 0o600); err != nil {
		return err
	}
	if err := c.Etcd.Start(); err != nil {
		return err
	}
	var all []*Process
	for range c.Workers {
		all = append(all, &Process{Role: Worker})
	}
	for i := range c.Gateways {
		p := &Process{Role: Gateway}
		if i == 0 {
			p.Listen = c.Listen
			p.Admin = c.Admin
		}
		all = append(all, p)
	}
	return c.Add(ctx, all...)
}

// Add starts processes, and returns once they are ready. Each needs only its role, and its addresses if those matter.
func (c *Cluster) Add(ctx context.Context, processes ...*Process) error {
	for _, p := range processes {
		p.Admin = cmp.Or(p.Admin, anyPort)
		args := append([]string{"--etcd", c.Etcd.URL, "--secret-file", c.SecretFile, "--admin", p.Admin}, c.Args...)
		if p.Role == Worker {
			args = append(args, c.WorkerArgs...)
		} else {
			p.Listen = cmp.Or(p.Listen, anyPort)
			args = append(args, "--listen", p.Listen)
			args = append(args, c.GatewayArgs...)
		}
		if err := launch(p, c.Binary, args, []string{cli.StoreVariable + "=" + c.Store}, c.Log); err != nil {
			return err
		}
		c.mu.Lock()
		c.processes = append(c.processes, p)
		c.mu.Unlock()
	}
	for _, p := range processes {
		if err := p.await(ctx); err != nil {
			return err
		}
	}
	return c.Describe()
}

// Live returns the processes of some roles that have not ended, oldest first.
func (c *Cluster) Live(roles ...string) []*Process {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.processes = slices.DeleteFunc(c.processes, (*Process).ended)
	live := slices.Clone(c.processes)
	return slices.DeleteFunc(live, func(p *Process) bool { return !slices.Contains(roles, p.Role) })
}

// File returns the path of the cluster's description.
func (c *Cluster) File() string { return filepath.Join(c.Data, "cluster.json") }

// Describe writes the cluster's description afresh. A reader never sees half of the file.
func (c *Cluster) Describe() error {
	description := map[string]any{"processes": c.Live(Worker, Gateway), "etcd": c.Etcd.URL, "secret_file": c.SecretFile}
	text, _ := json.MarshalIndent(description, "", "  ") // Plain data cannot fail to encode.
	if err := os.WriteFile(c.File()+".new", append(text, '\n'), 0o600); err != nil {
		return err
	}
	return os.Rename(c.File()+".new", c.File())
}

// Close stops the gateways, and then the workers, which save the world.
func (c *Cluster) Close() (err error) {
	for _, role := range []string{Gateway, Worker} {
		live := c.Live(role)
		errs := make([]error, len(live))
		var stopping sync.WaitGroup
		for i, p := range live {
			stopping.Go(func() {
				if failure := p.Stop(); failure != nil {
					errs[i] = fmt.Errorf("%s %d: %w", p.Role, p.PID, failure)
				}
			})
		}
		stopping.Wait()
		err = errors.Join(err, errors.Join(errs...))
	}
	c.Etcd.Stop()
	if c.folder != nil {
		_ = os.Remove(c.File()) // The file may never have been written.
		err = errors.Join(err, c.folder.Close())
	}
	return err
}
