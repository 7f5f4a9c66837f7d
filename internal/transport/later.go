package transport

import (
	"bytes"
	"context"
)

// Packets is a transport that has connected.
type Packets interface {
	Send(packet []byte) error
	Receive() ([]byte, error)
	Close() error
}

// Later is a transport that connects in the background. Until it has connected, it keeps the first packet that it is given,
// which is a hello, and loses the rest.
type Later struct {
	cancel context.CancelFunc
	done   chan struct{}
	inner  Packets
	err    error
	first  []byte
}

// DialLater starts dial, and returns at once.
func DialLater(dial func(context.Context) (Packets, error)) *Later {
	ctx, cancel := context.WithCancel(context.Background())
	l := &Later{cancel: cancel, done: make(chan struct{})}
	go func() {
		defer close(l.done)
		l.inner, l.err = dial(ctx)
	}()
	return l
}

// catchUp reports whether the transport has connected. Once it has, catchUp also sends the packet that was kept.
func (l *Later) catchUp() (bool, error) {
	select {
	case <-l.done:
		if first := l.first; l.err == nil && first != nil {
			l.first = nil
			return true, l.inner.Send(first)
		}
		return l.err == nil, l.err
	default:
		return false, nil
	}
}

// Send sends a packet.
func (l *Later) Send(packet []byte) error {
	if ready, err := l.catchUp(); !ready {
		if l.first == nil {
			l.first = bytes.Clone(packet)
		}
		return err
	}
	return l.inner.Send(packet)
}

// Receive returns the next packet, or nil.
func (l *Later) Receive() ([]byte, error) {
	if ready, err := l.catchUp(); !ready {
		return nil, err
	}
	return l.inner.Receive()
}

// Close ends the connection, or the attempt.
func (l *Later) Close() error {
	l.cancel()
	<-l.done
	if l.err == nil {
		return l.inner.Close()
	}
	return nil
}
