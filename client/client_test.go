package client_test

import (
	"bytes"
	"context"
	"fmt"
	"log"
	"testing"
	"time"

	"github.com/throng/throng/client"
	"github.com/throng/throng/examples/town"
	"github.com/throng/throng/server"
	"github.com/throng/throng/throngtest"
)

func Example() {
	s, err := server.Start(context.Background(), town.New(0), server.Config{})
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = s.Close() }()

	c, err := client.Dial(context.Background(), s.Address(), client.Options{Name: "Ada"})
	if err != nil {
		log.Fatal(err)
	}
	c.OnEnter = func(e *client.Entity) {
		if !e.Owned() {
			return
		}
		var player struct{ Name string }
		_ = e.Decode(&player)
		fmt.Println(e.Kind(), player.Name, "enters")
		_ = c.Command(e.ID(), town.Wave{}, nil)
	}
	c.OnEvent = func(event client.Event) {
		fmt.Println(event.Name)
		_ = c.Close()
	}
	for now := range time.Tick(time.Second / 60) {
		if c.Update(now) != nil {
			break
		}
		// Draw each of c.Entities() at its Pose() here.
	}
	// Output:
	// Player Ada enters
	// Waved
}

// recording is a transport that plays packets back.
type recording struct{ packets [][]byte }

func (*recording) Send([]byte) error { return nil }
func (*recording) Close() error      { return nil }

func (r *recording) Receive() (packet []byte, _ error) {
	if len(r.packets) > 0 {
		packet = r.packets[0]
		r.packets = r.packets[1:]
	}
	return packet, nil
}

// A damaged packet may end the client with an error, but must not crash it, then or when it is drawn.
func FuzzDamagedPackets(f *testing.F) {
	var packets [][]byte
	w := throngtest.New(f, town.New(20))
	w.Connect("Ada", throngtest.Link{}).Tap(func(packet []byte) bool {
		packets = append(packets, bytes.Clone(packet))
		return true
	})
	w.Step(30)
	for i, packet := range packets {
		for at := 0; at < len(packet); at += 1 + len(packet)/8 {
			f.Add(uint(i), uint(at), []byte{0xff})
		}
	}
	f.Add(uint(0), uint(0), []byte{})
	f.Fuzz(func(t *testing.T, which, at uint, damage []byte) {
		r := &recording{}
		c := client.New(r)
		err := c.Update(w.Now())
		for i, packet := range packets {
			packet = bytes.Clone(packet)
			if uint(i) == which%uint(len(packets)) {
				copy(packet[at%uint(len(packet)):], damage)
			}
			r.packets = [][]byte{packet}
			err = c.Update(w.Now().Add(time.Duration(i+1) * time.Second / 60))
			for e := range c.Entities() {
				_ = e.Pose()
				_ = e.Field("Name")
			}
		}
		if len(damage) == 0 && (err != nil || c.Len() != 21+town.Fixtures) {
			t.Errorf("undamaged, it holds %d entities, with error %v", c.Len(), err)
		}
	})
}
