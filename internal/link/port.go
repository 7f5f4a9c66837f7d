package link

import (
	"context"
	"crypto/tls"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/throng/throng/internal/build"
	"github.com/throng/throng/internal/directory"
	"github.com/throng/throng/internal/wire"
)

const (
	// protocol names the records between nodes, as well as their framing. Builds with different ones cannot be linked.
	protocol     = "throng-link/2"
	greetingTime = 2 * time.Second
	maxGreeting  = 16 << 20
	redialPause  = 100 * time.Millisecond
	// noProtocol is no_application_protocol, of RFC 7301.
	noProtocol = tls.AlertError(120)
)

// RefusedError says that another process can never be linked with this one.
type RefusedError struct{ error }

// Refused returns a [RefusedError].
func Refused(reason error) error { return RefusedError{reason} }

// Port is a process's address for the others of its cluster. It serves links, and HTTP for what is only asked now and then.
type Port struct {
	// Client asks other ports, at https://ADDRESS/.
	Client *http.Client
	// Breaks counts the connections that have failed.
	Breaks atomic.Uint64

	world   string
	build   *build.Build
	log     *slog.Logger
	serving *tls.Config
	dialer  tls.Dialer
	hub     atomic.Pointer[Hub]
}

// greeting is what each end of a connection says first, as JSON after its length.
type greeting struct {
	World string
	Build *build.Build
	// To is 0 from a process that only wants to know whether it could be linked.
	From, To wire.Node
	Tick     wire.Tick
	// Received is where the stream to the speaker goes on from.
	Received uint64
	// Back is an address that the other end is asked to dial, and Trouble why it could not.
	Back, Trouble string
}

// NewPort returns the port of a process that runs a build of the world with an id.
func NewPort(secret Secret, world string, b *build.Build, log *slog.Logger) (*Port, error) {
	config, err := secret.config()
	if err != nil {
		return nil, err
	}
	p := &Port{world: world, build: b, log: log, serving: config.Clone(), dialer: tls.Dialer{Config: config.Clone()}}
	p.Client = &http.Client{Transport: &http.Transport{TLSClientConfig: config, IdleConnTimeout: 30 * time.Second}}
	p.serving.NextProtos = []string{protocol, "http/1.1"}
	p.dialer.Config.NextProtos = []string{protocol}
	return p, nil
}

// Serve answers until ctx ends.
func (p *Port) Serve(ctx context.Context, listener net.Listener, routes http.Handler) error {
	server := &http.Server{
		Handler:           routes,
		ReadHeaderTimeout: greetingTime,
		IdleTimeout:       time.Minute,
		ErrorLog:          slog.NewLogLogger(p.log.Handler(), slog.LevelDebug),
		TLSNextProto:      map[string]func(*http.Server, *tls.Conn, http.Handler){protocol: func(_ *http.Server, c *tls.Conn, _ http.Handler) { p.answer(c) }},
	}
	context.AfterFunc(ctx, func() {
		_ = server.Close()
		p.Client.CloseIdleConnections()
	})
	return server.Serve(tls.NewListener(listener, p.serving))
}

// NewHub returns the hub of the node that this process now is.
func (p *Port) NewHub(node wire.Node) *Hub {
	h := NewHub(node)
	h.port = p
	p.hub.Store(h)
	return h
}

// Probe returns the build of the process at an address if it could be linked with this process, and a [RefusedError] if it
// never could. If back is given, the other process must be able to reach this one at that address.
func (p *Port) Probe(ctx context.Context, address, back string) (*build.Build, error) {
	conn, theirs, err := p.dial(ctx, address, &greeting{Back: back})
	if err != nil {
		return nil, err
	}
	_ = conn.NetConn().Close()
	if theirs.Trouble != "" {
		return nil, fmt.Errorf("it cannot reach this process at %s, so check --link and --advertise: %s", back, theirs.Trouble)
	}
	return theirs.Build, nil
}

func (p *Port) dial(ctx context.Context, address string, ours *greeting) (*tls.Conn, *greeting, error) {
	ctx, cancel := context.WithTimeout(ctx, greetingTime)
	defer cancel()
	c, err := p.dialer.DialContext(ctx, "tcp", address)
	if errors.Is(err, errStranger) {
		err = RefusedError{err}
	} else if alert, is := errors.AsType[*net.OpError](err); is && alert.Err.Error() == noProtocol.Error() {
		err = RefusedError{errors.New("it has another version of Throng's links; stop the cluster for this upgrade")}
	}
	if err != nil {
		return nil, nil, err
	}
	conn := c.(*tls.Conn)
	var theirs *greeting
	err = p.greet(conn, ours)
	if err == nil {
		theirs, err = readGreeting(conn)
	}
	if err == nil {
		err = p.check(theirs)
	}
	if err != nil {
		_ = conn.NetConn().Close()
	}
	return conn, theirs, err
}

func (p *Port) check(g *greeting) error {
	if err := p.build.Check(g.Build); err != nil {
		return RefusedError{err}
	}
	if g.World != p.world {
		return RefusedError{errors.New("it keeps its world in another store")}
	}
	return nil
}

func (p *Port) greet(conn net.Conn, g *greeting) error {
	g.World = p.world
	g.Build = p.build
	text, err := json.Marshal(g)
	if err != nil {
		return err
	}
	_ = conn.SetDeadline(time.Now().Add(greetingTime))
	length := binary.LittleEndian.AppendUint32(nil, uint32(len(text)))
	_, err = conn.Write(append(length, text...))
	return err
}

func readGreeting(conn net.Conn) (*greeting, error) {
	var size uint32
	_ = conn.SetDeadline(time.Now().Add(greetingTime))
	if err := binary.Read(conn, binary.LittleEndian, &size); err != nil {
		return nil, err
	}
	text, err := io.ReadAll(io.LimitReader(conn, int64(min(size, maxGreeting))))
	if err != nil {
		return nil, err
	}
	g := &greeting{}
	err = json.Unmarshal(text, g)
	if err != nil || g.Build == nil {
		return nil, fmt.Errorf("its greeting cannot be read: %w", errors.Join(err, io.ErrUnexpectedEOF))
	}
	return g, nil
}

// answer always greets, so that the other end can work out for itself why it is refused.
func (p *Port) answer(conn *tls.Conn) {
	theirs, err := readGreeting(conn)
	if err != nil {
		return
	}
	h := p.hub.Load()
	ours := &greeting{}
	if err := p.check(theirs); err != nil {
		p.log.Warn("a process is refused", "address", conn.RemoteAddr(), "reason", err)
		h = nil
	} else if theirs.Back != "" {
		ctx, cancel := context.WithTimeout(context.Background(), greetingTime/2)
		defer cancel()
		if _, err := p.Probe(ctx, theirs.Back, ""); err != nil {
			ours.Trouble = err.Error()
		}
	}
	if h == nil || theirs.To != h.Node {
		_ = p.greet(conn, ours) // it is the last word either way
		return
	}
	pipe := h.Pipe(theirs.From)
	ours = restart(h, theirs.From, pipe)
	if err := p.greet(conn, ours); err == nil {
		p.carry(pipe, conn, ours, theirs)
	}
}

// restart cuts a pipe's present connection, and returns the greeting for its next one.
func restart(h *Hub, to wire.Node, pipe *Pipe) *greeting {
	tick := wire.Tick(h.Tick.Load())
	received := pipe.unplug()
	return &greeting{From: h.Node, To: to, Tick: tick, Received: received}
}

func (p *Port) keepDialing(h *Hub, to directory.Member, pipe *Pipe) {
	for !pipe.isClosed() {
		ours := restart(h, to.Node, pipe)
		conn, theirs, err := p.dial(h.ctx, to.Link, ours)
		if err == nil && theirs.From == to.Node {
			p.carry(pipe, conn, ours, theirs)
		} else if err == nil {
			_ = conn.NetConn().Close()
		}
		time.Sleep(redialPause)
	}
}

func (p *Port) carry(pipe *Pipe, conn *tls.Conn, ours, theirs *greeting) {
	err := pipe.carry(conn, ours, theirs)
	if !pipe.isClosed() {
		p.Breaks.Add(1)
		p.log.Debug("a link broke", "to", theirs.From, "error", err)
	}
}
