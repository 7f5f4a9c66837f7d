package server_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/throng/throng"
	"github.com/throng/throng/client"
	"github.com/throng/throng/server"
)

// paddings put a limit at each byte of a letter that takes three.
var paddings = []string{"", "x", "xx"}

func longReason(padding string) string { return padding + strings.Repeat("山", 30_000) }

func endsWithAWholeLetter(t *testing.T, err error) {
	t.Helper()
	if err == nil {
		t.Fatal("there is no error")
	}
	text := err.Error()
	if !utf8.ValidString(text) || !strings.HasSuffix(text, "山") {
		t.Errorf("the reason ends with %q", text[max(0, len(text)-40):])
	}
}

func TestALongKickIsCutBetweenLetters(t *testing.T) {
	t.Parallel()
	type Misbehave struct{ Padding string }
	game := club()
	throng.OnSessionCommand(game, func(w *throng.World, s throng.Session, m Misbehave) (bool, error) {
		return true, w.Kick(s.Client, longReason(m.Padding))
	})
	s, _ := startWith(t, game, server.Config{})
	for _, transport := range []string{client.UDP, client.WebSocket} {
		for _, padding := range paddings {
			c := play(t, s.Address(), client.Options{Transport: transport})
			must(t, c.SessionCommand(Misbehave{padding}, nil))
			endsWithAWholeLetter(t, until(t, func() bool { return false }, c))
		}
	}
}

func TestALongRefusalOfALoginIsCutBetweenLetters(t *testing.T) {
	t.Parallel()
	game := club()
	game.OnAdmit(func(_ context.Context, login *throng.Login) error { return errors.New(longReason(login.Name)) })
	s, _ := startWith(t, game, server.Config{})
	for _, padding := range paddings {
		_, err := client.Dial(t.Context(), s.Address(), client.Options{Name: padding})
		endsWithAWholeLetter(t, err)
	}
}
