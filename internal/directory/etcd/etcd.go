// Package etcd is the directory of a cluster. Each node keeps one key under a lease, and the view is one more key.
// The oldest worker that has its key is the placer: it brings the view into line with the keys, and shares out the cells.
// Every write of the view is conditional on what it was made from, so two placers at once do no harm.
// The package touches only the keys under one prefix, and leaves each decision about cells to a directory.Board.
package etcd

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"net/url"
	"strings"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"
	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"

	"github.com/throng/throng/internal/directory"
	"github.com/throng/throng/internal/wire"
)

// requestTimeout is how long one request has.
const requestTimeout = time.Second

// Config says how to reach etcd.
type Config struct {
	// URLs may have a user and a password.
	URLs []string
	// TLS is for https URLs. By default the system's authorities are trusted.
	TLS *tls.Config
	// Prefix begins every key of one world.
	Prefix string
	// Costs asks another worker which costs it last reported. Costs change too often to be kept in etcd.
	Costs  func(context.Context, directory.Member) ([]directory.Cost, error)
	Logger *slog.Logger
}

// Directory is one process's connection to etcd.
type Directory struct {
	config Config
	client *clientv3.Client
}

// CheckURL refuses what cannot be etcd's address. Its error never has the password.
func CheckURL(text string) error {
	u, err := url.Parse(text)
	isHTTP := err == nil && (u.Scheme == "http" || u.Scheme == "https")
	if !isHTTP || u.Port() == "" {
		return errors.New("etcd's address must be a URL such as http://127.0.0.1:2379 or https://user:password@etcd:2379")
	}
	return nil
}

// Open connects. It waits for etcd only if it has a password to present.
func Open(config Config) (*Directory, error) {
	// By default gRPC would wait up to two minutes to try again, long after the leases had gone.
	retry := grpc.ConnectParams{
		Backoff:           backoff.Config{BaseDelay: 100 * time.Millisecond, Multiplier: 1.5, Jitter: 0.2, MaxDelay: 400 * time.Millisecond},
		MinConnectTimeout: 2 * time.Second,
	}
	c := clientv3.Config{
		TLS:                  config.TLS,
		Logger:               zap.NewNop(),
		DialKeepAliveTime:    10 * time.Second,
		DialKeepAliveTimeout: 2 * time.Second,
		DialOptions:          []grpc.DialOption{grpc.WithConnectParams(retry)},
	}
	for _, text := range config.URLs {
		if err := CheckURL(text); err != nil {
			return nil, err
		}
		u, _ := url.Parse(text)
		if u.User != nil {
			c.Username = u.User.Username()
			c.Password, _ = u.User.Password()
			c.DialTimeout = 10 * time.Second
		}
		c.Endpoints = append(c.Endpoints, u.Scheme+"://"+u.Host)
	}
	client, err := clientv3.New(c)
	if err != nil {
		return nil, fmt.Errorf("cannot reach etcd at %v: %w", c.Endpoints, err)
	}
	return &Directory{config: config, client: client}, nil
}

// Close ends the connection. The leases of seats that have not been left run out.
func (d *Directory) Close() error { return d.client.Close() }

func (d *Directory) viewKey() string { return d.config.Prefix + "view" }

func (d *Directory) nodeKeys() string { return d.config.Prefix + "nodes/" }

func (d *Directory) nodeKey(n wire.Node) string { return fmt.Sprintf("%s%010d", d.nodeKeys(), n) }

func (d *Directory) isNodeKey(key string) bool {
	return len(key) == len(d.nodeKey(0)) && strings.HasPrefix(key, d.nodeKeys())
}

// Enter makes a process into a node, given the live nodes and the highest number that any node has had. The new node's number must be higher.
type Enter func(live []directory.Member, newest wire.Node) (directory.Member, error)

// Join returns once the view has the node that enter makes. enter is called again if others join meanwhile, so that every
// node has seen all the older nodes.
func (d *Directory) Join(ctx context.Context, enter Enter) (*Seat, error) {
	for {
		s, err := d.read(ctx)
		if err != nil {
			return nil, fmt.Errorf("cannot reach etcd at %v: %w", d.client.Endpoints(), err)
		}
		live := s.members()
		newest := s.view.Newest
		if len(live) > 0 {
			newest = max(newest, live[len(live)-1].Node)
		}
		m, err := enter(live, newest)
		if err != nil {
			return nil, err
		}
		seat := &Seat{Directory: d, member: m, state: s, changed: make(chan struct{}, 1), admitted: make(chan struct{})}
		nobodySince := clientv3.Compare(clientv3.CreateRevision(d.nodeKeys()), "<", s.revision+1).WithPrefix()
		registered, err := seat.register(ctx, nobodySince)
		if err != nil {
			return nil, fmt.Errorf("cannot reach etcd at %v: %w", d.client.Endpoints(), err)
		}
		if registered {
			return seat.start(ctx)
		}
		time.Sleep(rand.N(50 * time.Millisecond))
	}
}
