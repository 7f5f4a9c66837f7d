package link_test

import (
	"bytes"
	"crypto/tls"
	"errors"
	"log/slog"
	"math/rand/v2"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/throng/throng/internal/build"
	"github.com/throng/throng/internal/directory"
	"github.com/throng/throng/internal/evolve"
	"github.com/throng/throng/internal/lab/proxy"
	"github.com/throng/throng/internal/link"
)

const secret = "0123456789abcdefghijklmnopqrstuv"

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, secret link.Secret, world, game string) (*link.Port, string) {
	port, err := link.NewPort(secret, world, &build.Build{Game: game, Forms: evolve.NewForms()}, slog.New(slog.DiscardHandler))
	must(t, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	go func() { _ = port.Serve(t.Context(), listener, http.NotFoundHandler()) }()
	return port, listener.Addr().String()
}

// pair links two nodes through a proxy.
func pair(t *testing.T) (hubs [2]*link.Hub, between *proxy.Proxy, port *link.Port) {
	older, address := open(t, secret, "w", "g")
	newer, _ := open(t, secret, "w", "g")
	between, err := proxy.New(address)
	must(t, err)
	t.Cleanup(between.Close)
	hubs = [2]*link.Hub{older.NewHub(1), newer.NewHub(2)}
	for _, h := range hubs {
		h.Follow(&directory.View{Version: 1, Newest: 2, Members: []directory.Member{{Node: 1, Link: between.Address()}, {Node: 2}}})
		t.Cleanup(h.Close)
	}
	return hubs, between, newer
}

func TestStreamsLoseNothingThroughBreaksAndAreBounded(t *testing.T) {
	t.Parallel()
	hubs, between, port := pair(t)
	pipes := [2]*link.Pipe{hubs[0].Pipe(2), hubs[1].Pipe(1)}
	random := rand.NewChaCha8([32]byte{})
	var sent, got [2][]byte
	const batch = 5000
	for round := 0; port.Breaks.Load() < 10 || len(got[0]) < len(sent[1]) || len(got[1]) < len(sent[0]); round++ {
		for i, p := range pipes {
			if port.Breaks.Load() < 10 {
				records := make([]byte, batch)
				_, _ = random.Read(records)
				p.Post(records, nil)
				sent[i] = append(sent[i], records...)
			}
			records, _ := p.Take()
			got[i] = append(got[i], records...)
			if len(records)%batch != 0 {
				t.Fatalf("%d bytes are not whole batches", len(records))
			}
		}
		<-time.After(time.Millisecond)
		if round%150 == 149 && port.Breaks.Load() < 10 {
			between.Cut(false)
		}
	}
	if !bytes.Equal(got[0], sent[1]) || !bytes.Equal(got[1], sent[0]) {
		t.Fatal("what came is not what was sent")
	}
	pipes[0].Post(make([]byte, link.Limit), nil)
	if !hubs[0].Congested() {
		t.Error("a full stream does not hold its sender back")
	}
	for !hubs[1].Awaited() {
		<-time.After(time.Millisecond)
	}
	for ; hubs[0].Congested(); <-time.After(time.Millisecond) {
		pipes[1].Take()
	}
}

func TestTheNewerOfTwoThatCannotBeLinkedLeaves(t *testing.T) {
	t.Parallel()
	hubs, between, _ := pair(t)
	between.Cut(true)
	hubs[0].Pipe(2)
	for hubs[1].Parted(time.Time{}) != 1 {
		<-time.After(10 * time.Millisecond)
	}
	if hubs[0].Parted(time.Time{}) != 0 || hubs[1].Parted(time.Now()) != 0 {
		t.Error("the older leaves too, or time in doubt is counted")
	}
}

func TestStrangersAreRefused(t *testing.T) {
	_, address := open(t, secret, "w", "g")
	for want, as := range map[string][3]string{"another secret": {secret + "x", "w", "g"}, "another store": {secret, "x", "g"}, `the game "g"`: {secret, "w", "x"}} {
		stranger, _ := open(t, link.Secret(as[0]), as[1], as[2])
		_, err := stranger.Probe(t.Context(), address, "")
		if _, refused := errors.AsType[link.RefusedError](err); !refused || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	friend, own := open(t, secret, "w", "g")
	theirs, err := friend.Probe(t.Context(), address, own)
	must(t, err)
	if theirs.Game == "" {
		t.Error("the other end's build has not come")
	}
	nowhere, err := proxy.New(own)
	must(t, err)
	nowhere.Cut(true)
	defer nowhere.Close()
	if _, err := friend.Probe(t.Context(), address, nowhere.Address()); err == nil || !strings.Contains(err.Error(), "--advertise") {
		t.Errorf("one that cannot be reached got %v", err)
	}
	config := friend.Client.Transport.(*http.Transport).TLSClientConfig.Clone()
	config.NextProtos = []string{"throng-link/0"}
	older, err := tls.Listen("tcp", "127.0.0.1:0", config)
	must(t, err)
	defer func() { _ = older.Close() }()
	go func() { _ = http.Serve(older, nil) }()
	if _, err := friend.Probe(t.Context(), older.Addr().String(), ""); err == nil || !strings.Contains(err.Error(), "another version") {
		t.Errorf("another version gave %v", err)
	}
	// One that does not care whom it talks to must still prove itself.
	careless := &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}}
	other, _ := open(t, secret+"x", "w", "g")
	for _, certificates := range [][]tls.Certificate{nil, other.Client.Transport.(*http.Transport).TLSClientConfig.Certificates} {
		careless.Transport.(*http.Transport).TLSClientConfig.Certificates = certificates
		if response, err := careless.Get("https://" + address); err == nil {
			_ = response.Body.Close()
			t.Errorf("a stranger with %d certificates was answered", len(certificates))
		}
	}
}
