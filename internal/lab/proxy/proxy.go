// Package proxy passes TCP connections on, until it is cut. Tests and benchmarks make outages with it.
package proxy

import (
	"io"
	"net"
	"sync"
)

// Proxy listens on loopback.
type Proxy struct {
	listener net.Listener

	mu    sync.Mutex
	cut   bool
	conns map[net.Conn]bool
}

// New returns a proxy to an address.
func New(target string) (*Proxy, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	p := &Proxy{listener: listener, conns: map[net.Conn]bool{}}
	go p.accept(target)
	return p, nil
}

func (p *Proxy) accept(target string) {
	for {
		from, err := p.listener.Accept()
		if err != nil {
			return
		}
		go p.pass(from, target)
	}
}

func (p *Proxy) pass(from net.Conn, target string) {
	defer func() { _ = from.Close() }()
	p.mu.Lock()
	cut := p.cut
	p.conns[from] = true
	p.mu.Unlock()
	if to, err := net.Dial("tcp", target); err == nil {
		go func() {
			if !cut {
				_, _ = io.Copy(to, from)
			}
			_ = to.Close()
		}()
		if !cut {
			_, _ = io.Copy(from, to)
		}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.conns, from)
}

// Address returns where the proxy listens.
func (p *Proxy) Address() string { return p.listener.Addr().String() }

// Cut ends every connection. With stay, it also ends each new connection, until Cut is called without stay.
func (p *Proxy) Cut(stay bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.cut = stay
	for conn := range p.conns {
		_ = conn.Close()
	}
}

// Close stops listening, and ends every connection.
func (p *Proxy) Close() {
	_ = p.listener.Close()
	p.Cut(true)
}
