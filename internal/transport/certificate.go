package transport

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"sync"
	"time"
)

const (
	// A browser takes a certificate by its hash only if it is ECDSA P-256, and valid for under 14 days.
	certificateLife = 13 * 24 * time.Hour
	// certificateTurn is how long each certificate is used.
	certificateTurn = 5 * 24 * time.Hour
	// certificateLead is how early each certificate starts, for clients whose clocks are behind.
	certificateLead = 24 * time.Hour
)

// Certificates are self-signed, and renewed as time passes. The zero value is ready, for any goroutine.
type Certificates struct {
	mu sync.Mutex
	// The next certificate is announced long before it is used, so that a client that joins just before a renewal can still connect.
	present, next *tls.Certificate
	since         time.Time
}

// Get returns the certificate to present, and the hashes that a client should accept.
func (c *Certificates) Get(now time.Time) (_ *tls.Certificate, hashes [][]byte, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if age := now.Sub(c.since); c.next == nil || age >= certificateTurn {
		present := c.next
		if present == nil || age >= certificateLife-certificateTurn-2*certificateLead {
			present, err = newCertificate(now)
		}
		next, nextErr := newCertificate(now)
		if err != nil || nextErr != nil {
			return nil, nil, errors.Join(err, nextErr)
		}
		c.present = present
		c.next = next
		c.since = now
	}
	for _, certificate := range []*tls.Certificate{c.present, c.next} {
		hash := sha256.Sum256(certificate.Certificate[0])
		hashes = append(hashes, hash[:])
	}
	return c.present, hashes, nil
}

func newCertificate(now time.Time) (*tls.Certificate, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	start := now.Add(-certificateLead)
	template := &x509.Certificate{
		DNSNames:    []string{"localhost"},
		NotBefore:   start,
		NotAfter:    start.Add(certificateLife),
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}
	der, err := x509.CreateCertificate(rand.Reader, template, template, &key.PublicKey, key)
	return &tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key}, err
}
