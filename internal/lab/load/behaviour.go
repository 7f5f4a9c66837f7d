package load

import (
	"context"
	"crypto/rand"
	"errors"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/coder/websocket"

	"github.com/throng/throng/examples/town"
	"github.com/throng/throng/internal/lab/deaf"
	"github.com/throng/throng/internal/protocol"
	"github.com/throng/throng/internal/transport"
)

// floodBatch is the packets that an abuser sends every 10 ms. More would only starve the server of the machine that they share.
const floodBatch = 30

// repeat returns do's first error, or nil once ctx has ended.
func repeat(ctx context.Context, every time.Duration, do func() error) (err error) {
	ticks := time.Tick(every)
	for err == nil && ctx.Err() == nil {
		err = do()
		<-ticks
	}
	return err
}

// behaviour is one connection's life. It returns an error if the server ends the connection.
type behaviour func(ctx context.Context, address string, number int) error

// behave has clients take the behaviours in turn, and come back whenever they are dropped. stop returns how often a client was dropped.
func behave(ctx context.Context, address string, clients int, behaviours []behaviour) (stop func() int) {
	ctx, cancel := context.WithCancel(ctx)
	var all sync.WaitGroup
	var dropped atomic.Int64
	for i := range clients {
		all.Go(func() {
			_ = repeat(ctx, 100*time.Millisecond, func() error {
				err := behaviours[i%len(behaviours)](ctx, address, i)
				if err != nil && ctx.Err() == nil {
					dropped.Add(1)
				}
				return nil
			})
		})
	}
	return func() int {
		cancel()
		all.Wait()
		return int(dropped.Load())
	}
}

func join(ctx context.Context, address, name string) (protocol.JoinResponse, error) {
	joinURL := "http://" + address + protocol.JoinPath
	answer, _, err := transport.Join(ctx, http.DefaultClient, joinURL, protocol.JoinRequest{Name: name})
	return answer, err
}

// connect takes UDP and WebSocket by turns.
func connect(ctx context.Context, address string, number int) (transport.Packets, error) {
	if number%2 == 0 {
		return dial(ctx, address, number)
	}
	answer, err := join(ctx, address, "Stranger")
	if err != nil {
		return nil, err
	}
	return transport.DialWebSocket(ctx, http.DefaultClient, "http://"+address+answer.WebSocket, answer.Token)
}

// standing sends some packets of inputs on each frame, none of which moves the avatar.
func standing(frame time.Duration, packets int) behaviour {
	return func(ctx context.Context, address string, number int) error {
		t, err := connect(ctx, address, number)
		if err != nil {
			return err
		}
		c := deaf.New(t)
		start := time.Now()
		defer func() { _ = c.Close() }()
		return repeat(ctx, frame, func() (err error) {
			for n := 0; n < packets && err == nil; n++ {
				if game := c.Welcome.Schema; game != nil {
					c.Input(encodeInput(game, town.Steer{}))
				}
				err = c.Update(time.Since(start))
			}
			return err
		})
	}
}

var (
	idle  = standing(time.Second/tickRate, 1)
	flood = standing(10*time.Millisecond, floodBatch)
)

// writeOnly is a WebSocket that is never read.
type writeOnly struct{ *websocket.Conn }

func (w writeOnly) Send(packet []byte) error {
	return w.Write(context.Background(), websocket.MessageBinary, packet)
}
func (writeOnly) Receive() ([]byte, error) { return nil, nil }
func (w writeOnly) Close() error           { return w.CloseNow() }

// freeze says hello, and then neither reads nor acknowledges.
func freeze(ctx context.Context, address string, _ int) error {
	answer, err := join(ctx, address, "Stranger")
	if err != nil {
		return err
	}
	conn, _, err := websocket.Dial(ctx, "http://"+address+answer.WebSocket, nil) //nolint:bodyclose // the library closes it
	if err != nil {
		return err
	}
	c := deaf.New(writeOnly{conn})
	err = errors.Join(writeOnly{conn}.Send(answer.Token), c.Update(0))
	<-ctx.Done()
	return errors.Join(err, c.Close())
}

// litter sends garbage: as plain datagrams, some dressed as connection requests, and after a second inside its connection.
func litter(ctx context.Context, address string, number int) error {
	socket, err := net.Dial("udp", address)
	if err != nil {
		return err
	}
	defer func() { _ = socket.Close() }()
	t, err := connect(ctx, address, number)
	if err != nil {
		return err
	}
	c := deaf.New(t)
	start := time.Now()
	garbage := make([]byte, 1078)
	defer func() { _ = c.Close() }()
	return repeat(ctx, 10*time.Millisecond, func() error {
		_, _ = rand.Read(garbage)
		if time.Since(start) > time.Second {
			_ = t.Send(garbage[:200])
		}
		copy(garbage, "\x00NETCODE 1.02\x00THRONG\x00\x00\xff\xff\xff\xff")
		for n := range floodBatch {
			_, _ = socket.Write(garbage[n%2*n:])
		}
		return c.Update(time.Since(start))
	})
}
