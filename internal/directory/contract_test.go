package directory_test

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"go.etcd.io/etcd/client/pkg/v3/transport"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.etcd.io/etcd/server/v3/embed"
	"go.uber.org/zap"

	"github.com/throng/throng/internal/cluster"
	"github.com/throng/throng/internal/directory"
	"github.com/throng/throng/internal/directory/etcd"
	"github.com/throng/throng/internal/lab/proxy"
	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// rig is a directory whose nodes report the cost of a row of cells, until they are cut off.
type rig struct {
	*testing.T
	join func(directory.Member) (seat directory.Seat, cut func(bool))

	mu    sync.Mutex
	seats map[wire.Node]directory.Seat
	cuts  map[wire.Node]func(bool)
	quiet map[wire.Node]bool
}

func newRig(t *testing.T) *rig {
	t.Parallel()
	return &rig{T: t, seats: map[wire.Node]directory.Seat{}, cuts: map[wire.Node]func(bool){}, quiet: map[wire.Node]bool{}}
}

func (r *rig) add(members ...directory.Member) {
	for _, m := range members {
		seat, cut := r.join(m)
		r.mu.Lock()
		r.seats[m.Node] = seat
		r.cuts[m.Node] = cut
		r.mu.Unlock()
	}
}

func (r *rig) cut(n wire.Node, off bool) {
	r.quiet[n] = off
	r.cuts[n](off)
}

func (r *rig) until(what string, so func() bool) {
	r.Helper()
	for deadline := time.Now().Add(time.Minute); !so(); <-time.After(10 * time.Millisecond) {
		for n, seat := range r.seats {
			var costs []directory.Cost
			for x := range int32(64) {
				if cell := (stream.Cell{X: x}); seat.View().Owner("", cell) == n {
					costs = append(costs, directory.Cost{Place: directory.PlaceOf("", cell), Nanos: 1})
				}
			}
			if !r.quiet[n] {
				seat.Report(costs)
			}
		}
		if time.Now().After(deadline) {
			r.Fatal("it never came to be that", what)
		}
	}
}

// expect waits until a node sees the given workers own the cells.
func (r *rig) expect(seenBy wire.Node, owners ...wire.Node) {
	r.Helper()
	r.until(fmt.Sprint(owners, " own the cells"), func() bool {
		var got []wire.Node
		for _, s := range r.seats[seenBy].View().Stretches {
			got = append(got, s.Owner)
		}
		slices.Sort(got)
		return slices.Equal(got, owners)
	})
}

func inMemory(t *testing.T) *rig {
	r := newRig(t)
	start := time.Now()
	d := directory.NewMemory(2*time.Second, func() time.Duration { return time.Since(start) })
	go func() {
		for ; t.Context().Err() == nil; <-time.After(10 * time.Millisecond) {
			d.Update()
		}
	}()
	r.join = func(m directory.Member) (directory.Seat, func(bool)) { return d.Join(m), func(bool) {} }
	return r
}

func startEtcd(t *testing.T, configure func(*embed.Config)) *cluster.Etcd {
	server := &cluster.Etcd{Dir: t.TempDir(), Configure: configure}
	must(t, server.Start())
	t.Cleanup(server.Stop)
	return server
}

func (r *rig) enter(config etcd.Config, m directory.Member) (*etcd.Seat, error) {
	config.Prefix = "/test/"
	config.Logger = slog.New(slog.DiscardHandler)
	config.Costs = func(_ context.Context, m directory.Member) ([]directory.Cost, error) {
		r.mu.Lock()
		defer r.mu.Unlock()
		if seat := r.seats[m.Node]; seat != nil {
			return seat.(*etcd.Seat).Costs(), nil
		}
		return nil, errors.New("not yet")
	}
	d, err := etcd.Open(config)
	if err != nil {
		return nil, err
	}
	r.Cleanup(func() { _ = d.Close() })
	seat, err := d.Join(r.Context(), func([]directory.Member, wire.Node) (directory.Member, error) { return m, nil })
	if err == nil {
		r.Cleanup(seat.Leave)
	}
	return seat, err
}

func onEtcd(t *testing.T) (*rig, *cluster.Etcd) {
	r := newRig(t)
	server := startEtcd(t, nil)
	r.join = func(m directory.Member) (directory.Seat, func(bool)) {
		between, err := proxy.New(strings.TrimPrefix(server.URL, "http://"))
		must(t, err)
		t.Cleanup(between.Close)
		seat, err := r.enter(etcd.Config{URLs: []string{"http://" + between.Address()}}, m)
		must(t, err)
		return seat, between.Cut
	}
	return r, server
}

func TestCellsFollowJoinsDrainsAndLosses(t *testing.T) {
	t.Parallel()
	inEtcd := func(t *testing.T) *rig {
		r, _ := onEtcd(t)
		return r
	}
	for name, open := range map[string]func(*testing.T) *rig{"memory": inMemory, "etcd": inEtcd} {
		t.Run(name, func(t *testing.T) {
			r := open(t)
			r.add(directory.Member{Node: 1, Gateway: true}, directory.Member{Node: 2})
			r.expect(1, 2)
			r.add(directory.Member{Node: 4}, directory.Member{Node: 5})
			r.expect(1, 2, 4, 5)
			if v := r.seats[1].View(); !v.Gone(3) || v.Gone(6) || v.Gone(1) || !slices.Equal(v.Gateways, []wire.Node{1}) {
				t.Errorf("the view is %+v", v)
			}
			r.seats[4].Drain()
			r.expect(1, 2, 5)
			before := r.seats[1].View()
			r.seats[4].Leave()
			r.until("4 is gone", func() bool { return r.seats[1].View().Gone(4) })
			if before.Gone(4) || r.seats[1].View().Membership <= before.Membership {
				t.Errorf("a drain gave %+v, and the leaving %+v", before, r.seats[1].View())
			}

			r.cut(2, true) // the placer
			r.until("the placer is given up", func() bool {
				gone := r.seats[5].View().Gone(2)
				if gone && r.seats[2].Check() == nil {
					t.Fatal("it is given up, and thinks that it may run")
				}
				return gone
			})
			r.expect(1, 5)
			r.cut(2, false)
			r.until("it knows", func() bool { return errors.Is(r.seats[2].Check(), directory.ErrExpired) })
		})
	}
}

func TestNobodyIsGivenUpWhenAllLoseEtcdAtOnce(t *testing.T) {
	r, server := onEtcd(t)
	r.add(directory.Member{Node: 1}, directory.Member{Node: 2}, directory.Member{Node: 3, Gateway: true})
	client, err := clientv3.New(clientv3.Config{Endpoints: []string{server.URL}, Logger: zap.NewNop()})
	must(t, err)
	defer func() { _ = client.Close() }()
	all := func(want error) func() bool {
		return func() bool {
			return errors.Is(r.seats[1].Check(), want) && errors.Is(r.seats[2].Check(), want) && errors.Is(r.seats[3].Check(), want)
		}
	}
	for n := range r.seats {
		r.cut(n, true)
	}
	r.until("the leases have run out", func() bool {
		got, err := client.Get(t.Context(), "/test/nodes/", clientv3.WithPrefix())
		return err == nil && got.Count == 0
	})
	if !all(directory.ErrLapsed)() {
		t.Error("a node counts on a lease that has run out")
	}
	// Their watches were waiting for what is now compacted away.
	for range 3 {
		put, err := client.Put(t.Context(), "/other", "x")
		must(t, err)
		_, err = client.Compact(t.Context(), put.Header.Revision)
		must(t, err)
	}
	for n := range r.seats {
		r.cut(n, false)
	}
	r.until("all are back", all(nil))
	r.add(directory.Member{Node: 4})
	r.expect(3, 1, 2, 4)

	server.Stop()
	must(t, errors.Join(os.RemoveAll(server.Dir), server.Start()))
	r.until("all see that etcd has been wiped", all(directory.ErrExpired))
}

func TestNodesStartAgainIfEtcdIsRestoredFromAnOlderCopy(t *testing.T) {
	r, server := onEtcd(t)
	r.add(directory.Member{Node: 1})
	server.Stop()
	older := filepath.Join(t.TempDir(), "copy")
	must(t, errors.Join(os.CopyFS(older, os.DirFS(server.Dir)), server.Start()))
	r.until("it is back", func() bool { return r.seats[1].Check() == nil })
	r.add(directory.Member{Node: 2})
	r.expect(1, 1, 2)
	server.Stop()
	server.Dir = older
	must(t, server.Start())
	r.until("the one whose lease was in the copy sees it", func() bool { return errors.Is(r.seats[1].Check(), directory.ErrExpired) })
}

func TestEtcdWithCertificatesAndAPassword(t *testing.T) {
	r := newRig(t)
	dir := t.TempDir()
	info, err := transport.SelfCert(zap.NewNop(), dir, []string{"127.0.0.1:0"}, 1, 2) // 2 is for clients too
	must(t, err)
	info.TrustedCAFile = filepath.Join(dir, "cert.pem")
	info.ClientCertAuth = true
	server := startEtcd(t, func(c *embed.Config) {
		c.ClientTLSInfo = info
		c.BcryptCost = 4
		c.ListenClientUrls[0].Scheme = "https"
		c.AdvertiseClientUrls[0].Scheme = "https"
	})
	trusting, err := transport.TLSInfo{CertFile: info.CertFile, KeyFile: info.KeyFile, TrustedCAFile: info.TrustedCAFile}.ClientConfig()
	must(t, err)
	client, err := clientv3.New(clientv3.Config{Endpoints: []string{server.URL}, TLS: trusting, Logger: zap.NewNop()})
	must(t, err)
	defer func() { _ = client.Close() }()
	_, errUser := client.UserAdd(t.Context(), "root", "p@ss")
	_, errRole := client.UserGrantRole(t.Context(), "root", "root")
	_, errAuth := client.AuthEnable(t.Context())
	must(t, errors.Join(errUser, errRole, errAuth))
	for i, c := range []struct {
		user string
		tls  *tls.Config
		ok   bool
	}{{"root:p%40ss@", trusting, true}, {"root:hunter2@", trusting, false}, {"", trusting, false}, {"", &tls.Config{RootCAs: trusting.RootCAs}, false}} {
		url := strings.Replace(server.URL, "://", "://"+c.user, 1)
		_, err := r.enter(etcd.Config{URLs: []string{url}, TLS: c.tls}, directory.Member{Node: wire.Node(i + 1)})
		if (err == nil) != c.ok || strings.Contains(fmt.Sprint(err), "hunter2") {
			t.Errorf("case %d gave %v", i, err)
		}
	}
}
