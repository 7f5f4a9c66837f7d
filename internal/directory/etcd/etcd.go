// Package etcd is the directory of a cluster. Each node keeps one key under a lease, and the view is one more key.
// The oldest worker that has its key is the placer: it brings the view into line with the keys, and shares out the cells.
// Every write of the view is conditional on what it was made from, so two placers at once do no harm.
package etcd

import (
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"math/rand/v2"
	"net/url"
	"slices"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"
	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"

	"github.com/throng/throng/internal/directory"
	"github.com/throng/throng/internal/wire"
)

// patience is how long one request has.
const patience = time.Second

// Config says how to reach etcd.
type Config struct {
	// URLs may have a user and a password.
	URLs []string
	// TLS is for https URLs. By default the system's authorities are trusted.
	TLS *tls.Config
	// Prefix begins every key of one world.
	Prefix string
	// Costs asks another worker what it last reported. Costs change too often to be kept in etcd.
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
	if u, err := url.Parse(text); err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Port() == "" {
		return errors.New("etcd's address must be a URL such as http://127.0.0.1:2379 or https://user:password@etcd:2379")
	}
	return nil
}

// Open connects. It waits for etcd only if it has a password to present.
func Open(config Config) (*Directory, error) {
	c := clientv3.Config{
		TLS: config.TLS, Logger: zap.NewNop(), DialKeepAliveTime: 10 * time.Second, DialKeepAliveTimeout: 2 * time.Second,
		// By default gRPC would wait up to two minutes to try again, long after the leases had gone.
		DialOptions: []grpc.DialOption{grpc.WithConnectParams(grpc.ConnectParams{
			Backoff: backoff.Config{BaseDelay: 100 * time.Millisecond, Multiplier: 1.5, Jitter: 0.2, MaxDelay: 400 * time.Millisecond}, MinConnectTimeout: 2 * time.Second,
		})},
	}
	for _, text := range config.URLs {
		if err := CheckURL(text); err != nil {
			return nil, err
		}
		u, _ := url.Parse(text)
		if password, _ := u.User.Password(); u.User != nil {
			c.Username = u.User.Username()
			c.Password = password
			c.DialTimeout = 10 * time.Second
		}
		c.Endpoints = append(c.Endpoints, u.Scheme+"://"+u.Host)
	}
	client, err := clientv3.New(c)
	if err != nil {
		return nil, fmt.Errorf("cannot reach etcd at %v: %w", c.Endpoints, err)
	}
	return &Directory{config, client}, nil
}

// Close ends the connection. Seats that have not been left run out.
func (d *Directory) Close() error { return d.client.Close() }

func (d *Directory) viewKey() string { return d.config.Prefix + "view" }

func (d *Directory) nodeKeys() string { return d.config.Prefix + "nodes/" }

func (d *Directory) nodeKey(n wire.Node) string { return fmt.Sprintf("%s%010d", d.nodeKeys(), n) }

// state is the world's keys at one revision.
type state struct {
	revision, viewRevision int64
	view                   *directory.View
	nodes                  map[string]directory.Member
}

func (d *Directory) read(ctx context.Context) (*state, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	got, err := d.client.Txn(ctx).Then(clientv3.OpGet(d.viewKey()), clientv3.OpGet(d.nodeKeys(), clientv3.WithPrefix())).Commit()
	if err != nil {
		return nil, err
	}
	s := &state{revision: got.Header.Revision, view: &directory.View{}, nodes: map[string]directory.Member{}}
	for _, part := range got.Responses {
		for _, kv := range part.GetResponseRange().Kvs {
			err = errors.Join(err, d.take(s, string(kv.Key), kv.Value, kv.ModRevision))
		}
	}
	return s, err
}

// take applies one key's new value, which is empty if it has been deleted.
func (d *Directory) take(s *state, key string, value []byte, revision int64) (err error) {
	switch {
	case key == d.viewKey():
		s.view = (&directory.View{})
		s.viewRevision = 0
		if len(value) > 0 {
			s.viewRevision, err = revision, json.Unmarshal(value, s.view)
		}
	case len(key) != len(d.nodeKey(0)) || key[:len(d.nodeKeys())] != d.nodeKeys():
	case len(value) == 0:
		delete(s.nodes, key)
	default:
		var m directory.Member
		err = json.Unmarshal(value, &m)
		s.nodes[key] = m
	}
	if err != nil {
		return fmt.Errorf("the key %s is not Throng's: %w", key, err)
	}
	return nil
}

func (s *state) members() []directory.Member {
	return slices.SortedFunc(maps.Values(s.nodes), func(a, b directory.Member) int { return cmp.Compare(a.Node, b.Node) })
}

// Enter makes a process into a node, given the live ones and the highest number that any has had. Its number must be above that.
type Enter func(live []directory.Member, newest wire.Node) (directory.Member, error)

// Join returns once the view has the node that enter makes. enter is called again if others join meanwhile, so that every
// node has seen all that are older.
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
		if done, err := seat.register(ctx, nobodySince); err != nil {
			return nil, fmt.Errorf("cannot reach etcd at %v: %w", d.client.Endpoints(), err)
		} else if done {
			return seat.start(ctx)
		}
		time.Sleep(rand.N(50 * time.Millisecond))
	}
}
