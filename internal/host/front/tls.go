package front

import (
	"context"
	"time"

	"github.com/throng/throng/internal/host/httpd"
	"github.com/throng/throng/internal/host/service"
	"github.com/throng/throng/internal/transport"
)

// setUpTLS loads the certificate for the TCP address, if there is one, and has it read again whenever it changes.
func (f *Front) setUpTLS(config *Config, services *service.Group) error {
	if config.CertificateFile == "" {
		if config.takesCleartextTokens() {
			f.log.Warn("tokens will cross the network in the clear, as --allow-cleartext-tokens permits")
		}
		return nil
	}
	f.keyPair = &transport.KeyPair{CertificateFile: config.CertificateFile, KeyFile: config.KeyFile}
	if _, err := f.keyPair.Load(); err != nil {
		return httpd.AccessError{Err: err}
	}
	services.Add(func(ctx context.Context) error { return service.Every(ctx, time.Second, f.reloadCertificate) })
	return nil
}

func (f *Front) reloadCertificate() {
	if changed, err := f.keyPair.Load(); err != nil {
		f.faults.Warn("bad certificate", "the new certificate cannot be used, so the old one stays", "error", err)
	} else if changed {
		f.log.Info("took a new certificate")
	}
}
