package transport_test

import (
	"bytes"
	"crypto/sha256"
	"crypto/x509"
	"slices"
	"testing"
	"time"

	"github.com/throng/throng/internal/transport"
)

func TestACertificateIsAlwaysOneThatABrowserTakes(t *testing.T) {
	for _, every := range []time.Duration{7 * time.Hour, 4 * 24 * time.Hour, 9 * 24 * time.Hour, 40 * 24 * time.Hour} {
		var c transport.Certificates
		var announced [][]byte
		for i, now := 0, time.Now(); i < 100; i, now = i+1, now.Add(every) {
			present, hashes, err := c.Get(now)
			if err != nil {
				t.Fatal(err)
			}
			parsed, err := x509.ParseCertificate(present.Certificate[0])
			if err != nil || now.Before(parsed.NotBefore.Add(time.Hour)) || now.Add(time.Hour).After(parsed.NotAfter) || parsed.NotAfter.Sub(parsed.NotBefore) >= 14*24*time.Hour {
				t.Fatalf("every %v, at %v: it is valid from %v to %v (%v)", every, now, parsed.NotBefore, parsed.NotAfter, err)
			}
			hash := sha256.Sum256(parsed.Raw)
			is := func(h []byte) bool { return bytes.Equal(h, hash[:]) }
			if !slices.ContainsFunc(hashes, is) || i > 0 && every < 24*time.Hour && !slices.ContainsFunc(announced, is) {
				t.Fatalf("every %v: certificate %d was not announced", every, i)
			}
			announced = hashes
		}
	}
}
