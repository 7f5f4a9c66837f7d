package cluster

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"time"

	"go.etcd.io/etcd/server/v3/embed"
	"go.uber.org/zap"
)

// Etcd is an etcd of one member, inside this process and on loopback.
type Etcd struct {
	// Dir is where etcd keeps its keys.
	Dir string
	// Configure, if set, may change etcd's configuration before it starts.
	Configure func(*embed.Config)
	// URL is set once etcd has started, and stays the same if etcd starts again.
	URL string

	server *embed.Etcd
}

// Start starts etcd, or starts it again after Stop.
func (e *Etcd) Start() error {
	client, err := url.Parse(cmp.Or(e.URL, "http://127.0.0.1:0"))
	if err != nil {
		return err
	}
	c := embed.NewConfig()
	peer := url.URL{Scheme: "http", Host: "127.0.0.1:0"}
	c.Dir = e.Dir
	c.ZapLoggerBuilder = embed.NewZapLoggerBuilder(zap.NewNop())
	c.EnableGRPCGateway = false
	c.ListenClientUrls = []url.URL{*client}
	c.AdvertiseClientUrls = []url.URL{*client}
	c.ListenPeerUrls = []url.URL{peer}
	c.AdvertisePeerUrls = []url.URL{peer}
	c.InitialCluster = c.InitialClusterFromName(c.Name)
	// This etcd holds nothing that outlasts the cluster, so it need not wait for the disk.
	c.UnsafeNoFsync = true
	c.AutoCompactionRetention = "1h"
	if e.Configure != nil {
		e.Configure(c)
	}
	if e.server, err = embed.StartEtcd(c); err != nil {
		return fmt.Errorf("cannot start etcd: %w", err)
	}
	select {
	case <-e.server.Server.ReadyNotify():
		e.URL = c.ListenClientUrls[0].Scheme + "://" + e.server.Clients[0].Addr().String()
		return nil
	case <-time.After(time.Minute):
		e.Stop()
		return errors.New("etcd did not start within a minute")
	}
}

// Stop stops etcd, if it is running.
func (e *Etcd) Stop() {
	if e.server != nil {
		// Close alone would wait for its clients' watches to end.
		e.server.Server.HardStop()
		e.server.Close()
		e.server = nil
	}
}
