package cli

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/throng/throng"
	"github.com/throng/throng/internal/directory/etcd"
	"github.com/throng/throng/internal/host"
	"github.com/throng/throng/internal/link"
)

const roleExample = " --etcd http://127.0.0.1:2379 --store postgres://throng@127.0.0.1/throng --secret-file secret"

func workerCommand(name string, game func() *throng.Game) *cobra.Command {
	cmd := &cobra.Command{Use: "worker", Short: "Run one worker of a cluster", Args: cobra.NoArgs, Example: "  " + name + " worker" + roleExample}
	config := &host.Config{Workers: 1}
	// Several workers share a machine, one for each core.
	adminFlag(cmd, &config.Admin, "127.0.0.1:0")
	runHost(cmd, game, config, announce(cmd), clusterFlags(cmd, config))
	return cmd
}

func gatewayCommand(name string, game func() *throng.Game) *cobra.Command {
	cmd := &cobra.Command{Use: "gateway", Short: "Run one gateway of a cluster", Args: cobra.NoArgs, Example: "  " + name + " gateway" + roleExample}
	config := &host.Config{}
	gatewayFlags(cmd, config)
	runHost(cmd, game, config, announce(cmd), clusterFlags(cmd, config))
	return cmd
}

// clusterFlags adds the flags of both roles, and returns what reads them.
func clusterFlags(cmd *cobra.Command, config *host.Config) func() error {
	c := &host.ClusterConfig{}
	flags := cmd.Flags()
	config.Cluster = c
	urls := flags.String("etcd", "", "etcd's `URLS`, with commas between; or set "+etcdVariable)
	flags.StringVar(&c.Etcd.Prefix, "etcd-prefix", "/throng/", "what begins this world's `keys` in etcd")
	authority := flags.String("etcd-ca", "", "the `FILE` of the authority that signed etcd's certificate")
	certificate := flags.String("etcd-cert", "", "the `FILE` of a certificate to show to etcd")
	key := flags.String("etcd-key", "", "the `FILE` of that certificate's key")
	store := StoreFlag(cmd)
	secret := SecretFlag(cmd, "secret-file", SecretVariable, "the secret that the cluster's processes share")
	AddressVar(cmd, &c.Link, "link", "127.0.0.1:0", "the TCP address for the cluster's other processes")
	flags.StringVar(&c.Advertise, "advertise", "", "the `HOST` at which they reach --link; by default its own, or this machine's name")
	hung := flags.Duration("hung-after", 30*time.Second, "how long one tick may take before the process ends, so that others can take over")
	return func() error {
		c.HungAfter = *hung
		if *hung < time.Second {
			return errors.New("--hung-after must be 1s or more")
		}
		config.Store = store()
		if config.Store == "" {
			return errors.New("name the world's store with --store or " + StoreVariable)
		}
		for url := range strings.SplitSeq(cmp.Or(*urls, os.Getenv(etcdVariable)), ",") {
			url = strings.TrimSpace(url)
			if err := etcd.CheckURL(url); err != nil {
				return fmt.Errorf("--etcd: %w", err)
			}
			c.Etcd.URLs = append(c.Etcd.URLs, url)
		}
		text, err := secret()
		if err != nil {
			return err
		}
		if text == "" {
			return errors.New("give every process of the cluster the same secret, with --secret-file or " + SecretVariable + "; `openssl rand -hex 32` makes one")
		}
		c.Secret = link.Secret(text)
		if err := c.Secret.Check(); err != nil {
			return err
		}
		c.Etcd.TLS, err = clientTLS(*authority, *certificate, *key)
		return err
	}
}

func clientTLS(authority, certificate, key string) (*tls.Config, error) {
	if authority+certificate+key == "" {
		return nil, nil
	}
	config := &tls.Config{}
	if authority != "" {
		pem, err := os.ReadFile(authority)
		if err != nil {
			return nil, fmt.Errorf("--etcd-ca: %w", err)
		}
		config.RootCAs = x509.NewCertPool()
		found := config.RootCAs.AppendCertsFromPEM(pem)
		if !found {
			return nil, fmt.Errorf("--etcd-ca: %s has no certificate in PEM", authority)
		}
	}
	if certificate+key != "" {
		pair, err := tls.LoadX509KeyPair(certificate, key)
		if err != nil {
			return nil, fmt.Errorf("--etcd-cert and --etcd-key: %w", err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}
