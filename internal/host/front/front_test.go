package front

import (
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/throng/throng"
	"github.com/throng/throng/internal/gateway"
	"github.com/throng/throng/internal/host/faultlog"
	"github.com/throng/throng/internal/host/httpd"
	"github.com/throng/throng/internal/host/service"
	"github.com/throng/throng/internal/protocol"
	"github.com/throng/throng/internal/token"
	"github.com/throng/throng/internal/worker"
)

func TestAFrontWithNoNodeChecksAJoinAndThenRefusesIt(t *testing.T) {
	game := worker.DefinitionOf(throng.NewGame("test"))
	if err := game.Check(); err != nil {
		t.Fatal(err)
	}
	log := slog.New(slog.DiscardHandler)
	config := Config{Listen: "127.0.0.1:0", Access: Access{Origins: []string{"https://play.example"}}, Game: game, Log: log, Faults: faultlog.New(log)}
	var services service.Group
	defer func() { _ = services.Close() }()
	f, err := New(t.Context(), config, &services)
	if err != nil {
		t.Fatal(err)
	}
	if err := f.Unready(); !errors.Is(err, gateway.ErrNotReady) {
		t.Errorf("it is unready for %v", err)
	}
	for _, c := range []struct {
		origin, body string
		status       int
	}{
		{origin: "https://other.example", body: "{}", status: http.StatusForbidden},
		{origin: "https://play.example", body: "{}", status: http.StatusServiceUnavailable},
		{body: "Ada", status: http.StatusBadRequest},
		{body: "", status: http.StatusServiceUnavailable},
	} {
		request := httptest.NewRequestWithContext(t.Context(), http.MethodPost, protocol.JoinPath, strings.NewReader(c.body))
		request.Header.Set("Origin", c.origin)
		answer := httptest.NewRecorder()
		f.routes(nil).ServeHTTP(answer, request)
		if answer.Code != c.status {
			t.Errorf("%+v: got %d and %s", c, answer.Code, answer.Body)
		}
	}
	if counts := config.Faults.Counts(); counts["join refused: origin"] != 1 || counts["join refused: bad request"] != 1 {
		t.Errorf("it counted %v", counts)
	}
}

func TestWhichConfigsAreRefused(t *testing.T) {
	const everywhere = ":7777"
	key := token.Config{Key: "a key"}
	for _, c := range []struct {
		config Config
		says   string
	}{
		{config: Config{Listen: "127.0.0.1:7777"}},
		{config: Config{Listen: everywhere, Access: Access{Guests: true}}},
		{config: Config{Listen: everywhere, Public: "https://play.example", Access: Access{Tokens: key}}},
		{config: Config{Listen: everywhere}, says: "say who may join"},
		{config: Config{Listen: "127.0.0.1:7777", Public: "https://play.example"}, says: "say who may join"},
		{config: Config{Listen: everywhere, Access: Access{Tokens: key}}, says: "in the clear"},
		{config: Config{Listen: everywhere, Access: Access{Guests: true, KeyFile: "key"}}, says: "go together"},
		{config: Config{Listen: everywhere, Access: Access{Guests: true, Origins: []string{"https://play.example/town"}}}, says: "a scheme and a host"},
	} {
		err := c.config.CheckAccess()
		_, refused := errors.AsType[httpd.AccessError](err)
		if refused != (c.says != "") || !strings.Contains(fmt.Sprint(err), c.says) {
			t.Errorf("%+v: got %v, want %q", c.config, err, c.says)
		}
	}
}

func TestOneSourceCannotUseUpTheGatewaysJoins(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := newJoinLimiter(10)
		allowed := func(allow func(string) bool, source string) (count int) {
			for range 100 {
				if allow(source) {
					count++
				}
			}
			return count
		}
		got := []int{allowed(l.allowNew, "ada"), allowed(l.allowNew, "bob"), allowed(l.allowResume, "ada")}
		time.Sleep(time.Second)
		got = append(got, allowed(l.allowNew, "ada"))
		if want := []int{30, 10, 30, 2}; !slices.Equal(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
	})
}

func TestWhatAGuestIsCountedUnder(t *testing.T) {
	for address, want := range map[string]string{"10.0.0.1": "", "192.0.2.7": "\x00192.0.2.7/32", "2001:db8::7": "\x002001:db8::/64"} {
		if got := sourceOf(netip.MustParseAddr(address)); got != want {
			t.Errorf("%s: got %q", address, got)
		}
	}
}

func TestThePendingAreExpelledOldestFirstOrWhenTheirTimeIsUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		expelled := make(chan string, 3)
		p := newPending[int](2, func(name string, crowded bool) { expelled <- fmt.Sprint(name, " ", crowded) })
		for i, name := range []string{"ada", "bob", "cyd"} {
			p.add(i, name, time.Second)
		}
		taken, _ := p.take(1)
		time.Sleep(2 * time.Second)
		got := []string{<-expelled, taken, <-expelled}
		if want := []string{"ada true", "bob", "cyd false"}; !slices.Equal(got, want) || len(expelled) > 0 {
			t.Errorf("got %q and %d more", got, len(expelled))
		}
	})
}
