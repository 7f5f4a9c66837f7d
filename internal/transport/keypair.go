package transport

import (
	"bytes"
	"cmp"
	"crypto/tls"
	"fmt"
	"os"
	"sync/atomic"
)

// KeyPair is a certificate and its key, from files that may be replaced.
type KeyPair struct {
	CertificateFile, KeyFile string

	certificate, key []byte // what the files held when they were last good
	current          atomic.Pointer[tls.Certificate]
}

// Load reads the files, and reports whether they have changed. After an error, the last good pair stays. It is for one goroutine.
func (k *KeyPair) Load() (changed bool, _ error) {
	certificate, certificateErr := os.ReadFile(k.CertificateFile)
	key, keyErr := os.ReadFile(k.KeyFile)
	if k.current.Load() != nil && bytes.Equal(certificate, k.certificate) && bytes.Equal(key, k.key) {
		return false, nil
	}
	pair, err := tls.X509KeyPair(certificate, key)
	if err := cmp.Or(certificateErr, keyErr, err); err != nil {
		return false, fmt.Errorf("the certificate %s and its key %s: %w", k.CertificateFile, k.KeyFile, err)
	}
	k.certificate = certificate
	k.key = key
	k.current.Store(&pair)
	return true, nil
}

// Config serves the latest pair. It offers no HTTP/2, which a WebSocket cannot be upgraded from.
func (k *KeyPair) Config() *tls.Config {
	return &tls.Config{
		NextProtos:     []string{"http/1.1"},
		GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return k.current.Load(), nil },
	}
}
