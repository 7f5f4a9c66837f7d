package link

import (
	"crypto/ed25519"
	"crypto/hkdf"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"math/big"
	"time"
)

// MinSecret is the fewest characters in a secret. Whoever connects sees a public key made from it, and could try guesses against that.
const MinSecret = 26

// Secret is what all the processes of a cluster share.
type Secret string

// Check refuses a secret that could be guessed.
func (s Secret) Check() error {
	if len(s) < MinSecret {
		return fmt.Errorf("the cluster's secret has %d characters, and needs %d or more random ones; `openssl rand -hex 32` makes one", len(s), MinSecret)
	}
	return nil
}

// Key returns 32 bytes that are for one purpose, and say nothing of any other purpose's key.
func (s Secret) Key(purpose string) []byte {
	key, _ := hkdf.Key(sha256.New, []byte(s), nil, "throng "+purpose, 32) // the length is possible
	return key
}

var errStranger = errors.New("it has another secret")

// config has each end prove that it holds the one key that the secret gives. So there is no authority to keep, and nothing expires.
func (s Secret) config() (*tls.Config, error) {
	key := ed25519.NewKeyFromSeed(s.Key("links"))
	template := &x509.Certificate{SerialNumber: big.NewInt(1), NotAfter: time.Date(9999, time.December, 31, 0, 0, 0, 0, time.UTC)}
	der, err := x509.CreateCertificate(nil, template, template, key.Public(), key)
	return &tls.Config{
		Certificates:           []tls.Certificate{{Certificate: [][]byte{der}, PrivateKey: key}},
		MinVersion:             tls.VersionTLS13,
		ClientAuth:             tls.RequireAnyClientCert,
		InsecureSkipVerify:     true,
		SessionTicketsDisabled: true,
		VerifyConnection: func(c tls.ConnectionState) error {
			if len(c.PeerCertificates) == 0 || !key.Public().(ed25519.PublicKey).Equal(c.PeerCertificates[0].PublicKey) {
				return errStranger
			}
			return nil
		},
	}, err
}
