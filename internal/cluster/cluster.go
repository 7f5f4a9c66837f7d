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
	"net/http"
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
	Binary string
	// Args go to every process, and the others to those of one role too.
	Args, WorkerArgs, GatewayArgs []string
	Workers, Gateways             int
	// Data is a folder. It has the store too, unless Store names one.
	Data, Store string
	// Listen and Admin are the first gateway's.
	Listen, Admin string
	// Log gets the processes' logs, from several goroutines at once.
	Log io.Writer
}

// Cluster is a running one. Its Config may be changed, for the processes that are added later.
type Cluster struct {
	Config
	Etcd       Etcd
	SecretFile string

	folder    *sqlite.Database
	mu        sync.Mutex
	processes []*Process
}

// Start returns once every process is ready.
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
	// That keeps any other server out of the folder.
	if c.folder, err = sqlite.Open(c.Data); err != nil {
		return fmt.Errorf("cannot open the world in %s: %w", c.Data, err)
	}
	c.Store = cmp.Or(c.Store, "sqlite:"+filepath.Join(c.Data, sqlite.File))
	c.SecretFile, c.Etcd.Dir = filepath.Join(c.Data, "cluster.secret"), filepath.Join(c.Data, "cluster.etcd")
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
	for i := range c.Workers + c.Gateways {
		p := &Process{Role: Worker}
		if i == c.Workers {
			p.Listen = c.Listen
			p.Admin = c.Admin
		}
		all = append(all, p)
		if i >= c.Workers {
			p.Role = Gateway
		}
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
			args = append(append(args, "--listen", p.Listen), c.GatewayArgs...)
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

// Successor returns a process to add in the place of one that has ended.
func (p *Process) Successor() *Process {
	return &Process{Role: p.Role, Listen: p.Listen, Admin: p.Admin}
}

// Live returns the processes of some roles that have not ended, oldest first.
func (c *Cluster) Live(roles ...string) []*Process {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.processes = slices.DeleteFunc(c.processes, func(p *Process) bool {
		select {
		case <-p.done:
			return true
		default:
			return false
		}
	})
	return slices.DeleteFunc(slices.Clone(c.processes), func(p *Process) bool { return !slices.Contains(roles, p.Role) })
}

// File returns the path of the cluster's description.
func (c *Cluster) File() string { return filepath.Join(c.Data, "cluster.json") }

// Describe writes that file afresh. A reader never sees half of it.
func (c *Cluster) Describe() error {
	text, _ := json.MarshalIndent(map[string]any{"processes": c.Live(Worker, Gateway), "etcd": c.Etcd.URL, "secret_file": c.SecretFile}, "", "  ") // it is plain data
	if err := os.WriteFile(c.File()+".new", append(text, '\n'), 0o600); err != nil {
		return err
	}
	return os.Rename(c.File()+".new", c.File())
}

// Ask decodes what a process's admin address answers.
func (p *Process) Ask(ctx context.Context, path string, into any) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+cli.Dialable(p.Admin)+path, nil)
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	return json.NewDecoder(response.Body).Decode(into)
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
		_ = os.Remove(c.File()) // it may never have been written
		err = errors.Join(err, c.folder.Close())
	}
	return err
}
