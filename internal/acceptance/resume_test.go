package acceptance_test

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/throng/throng"
	"github.com/throng/throng/client"
	"github.com/throng/throng/internal/connection"
	"github.com/throng/throng/internal/protocol"
	"github.com/throng/throng/internal/sim"
	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/internal/worker"
	"github.com/throng/throng/throngtest"
)

var cut = throngtest.Link{Loss: 1}

func TestAClientResumesWithItsAvatarAfterAnOutage(t *testing.T) {
	for _, outage := range []time.Duration{4 * time.Second, 25 * time.Second} {
		game := playerGame()
		left := 0
		game.OnLeave(func(*throng.World, throng.Session) { left++ })
		w := throngtest.NewWith(t, game, throngtest.Options{Gateways: 2, Workers: 2})
		ada, avatar := play(w, "Ada", slow)
		bob, _ := play(w, "Bob", slow)
		must(t, ada.SetInput(Steer{X: 1}))
		must(t, ada.Command(avatar, Add{1}, nil))
		w.Run(time.Second)
		id := ada.ID()
		log := record(t, ada)
		outcomes := []error{}
		ada.OnLost = func(error) { *log = append(*log, "lost") }
		ada.OnReconnect = func(resumed bool) { *log = append(*log, fmt.Sprint("resumed ", resumed)) }
		note := func(_ client.Payload, err error) { outcomes = append(outcomes, err) }
		ada.SetLink(cut)
		must(t, ada.Command(avatar, Add{10}, note))
		w.Run(outage)
		same(t, "meanwhile", fmt.Sprint(ada.Reconnecting(), bob.Entity(avatar) != nil, ada.Command(avatar, Add{1}, nil)), fmt.Sprint(true, true, client.ErrReconnecting))
		ada.SetLink(slow)
		w.Until("she is back", func() bool { return !ada.Reconnecting() && ada.Len() == 2 })
		must(t, ada.Command(avatar, Add{100}, note))
		from := view(t, w, avatar).Position().X
		w.Run(40 * time.Second)
		same(t, "log", *log, "[lost leave Ada leave Bob resumed true enter Ada enter Bob Count=101]")
		same(t, "who she is", fmt.Sprint(ada.ID(), ada.Avatar().ID(), w.Stats().Entities, left), fmt.Sprint(id, avatar, 2, 0))
		same(t, "outcomes", fmt.Sprint(len(outcomes), errors.Is(outcomes[0], client.ErrUnknown), outcomes[1]), "2 true <nil>")
		near(t, "her standing input goes on", view(t, w, avatar).Position().X-from, 40, 0.3)
	}
}

func TestResumingWhileTheOldConnectionIsOpenLeavesOneAvatar(t *testing.T) {
	w := throngtest.NewWith(t, playerGame(), throngtest.Options{Churn: true})
	ada := w.LogIn("ada", awful)
	w.Until("she plays", func() bool { return ada.Avatar() != nil })
	avatar := ada.Avatar().ID()
	ran := 0
	// Each reconnection falls on another step of a handover, and has a command under way.
	for i := range 12 {
		must(t, ada.Command(avatar, Add{1}, nil))
		w.Step(i)
		ada.Reconnect()
		w.Until("she is back", func() bool { return !ada.Reconnecting() && ada.Avatar() != nil })
		must(t, ada.Command(avatar, Ask{float64(i * i)}, func(reply client.Payload, err error) {
			same(t, "the reply is this command's", fmt.Sprint(reply.Value(), err), fmt.Sprint(i, nil))
			ran++
		}))
		w.Until("it has run", func() bool { return ran == i+1 })
	}
	w.Run(45 * time.Second)
	same(t, "in the end", fmt.Sprint(ada.Err, ada.Avatar().ID(), w.Stats().Entities, w.Stats().Clients), fmt.Sprint(nil, avatar, 1, 1))
}

func TestASessionEndsWhenItsWindowDoes(t *testing.T) {
	w := throngtest.New(t, playerGame())
	hidden, avatar := play(w, "hidden", slow)
	gone, _ := play(w, "gone", slow)
	hidden.Frozen = true
	gone.SetLink(cut)
	w.Run(39 * time.Second)
	same(t, "entities within the window", w.Stats().Entities, 2)
	w.Run(21 * time.Second)
	same(t, "after it", fmt.Sprint(w.Stats().Entities, gone.Err), fmt.Sprint(0, client.ErrTimedOut))

	resumed := true
	hidden.Frozen = false
	hidden.OnReconnect = func(r bool) { resumed = r }
	w.Until("the tab that was hidden has joined afresh", func() bool { return !resumed && hidden.Avatar() != nil })
	if hidden.Avatar().ID() == avatar || hidden.Tick() < w.Tick()-10 {
		t.Errorf("it has avatar %d, on tick %d of %d", hidden.Avatar().ID(), hidden.Tick(), w.Tick())
	}
}

func TestALoginEndsAWaitingSessionAtOnce(t *testing.T) {
	w := throngtest.New(t, playerGame())
	first := w.LogIn("ada", perfect)
	w.Until("she plays", func() bool { return first.Avatar() != nil })
	first.Frozen = true
	w.Run(12 * time.Second)
	second := w.LogIn("ada", perfect)
	w.Run(2 * time.Second)
	same(t, "her avatar", fmt.Sprint(second.Avatar().ID(), w.Stats().Entities), fmt.Sprint(first.Avatar().ID(), 1))
}

func TestOnlyItsOwnTicketResumesASession(t *testing.T) {
	w, err := sim.New(worker.DefinitionOf(playerGame()), sim.Config{})
	for must(t, err); !w.Ready(); {
		must(t, w.Step())
	}
	hello := func(account, ticket string) (welcome protocol.Welcome) {
		end, err := w.Connect(stream.Identity{Account: account}, sim.Link{})
		must(t, err)
		conn := connection.New(connection.Config{Bandwidth: 1 << 20, Period: time.Second / 60, MaxMessage: 1 << 20}, 0)
		conn.Write(protocol.AppendHello(nil, ticket))
		packet, _ := conn.Begin(nil, 200, false)
		conn.Finish(0, packet)
		must(t, end.Send(packet))
		for range 10 {
			must(t, w.Step())
		}
		for data, _ := end.Receive(); data != nil; data, _ = end.Receive() {
			_, _, _ = conn.Open(0, data)
		}
		message, _ := conn.Read()
		must(t, welcome.Read(new(wire.NewReader(message[1:]))))
		return welcome
	}
	ada := hello("", "")
	bob := hello("", "")
	const idLength = 10
	for _, ticket := range []string{"nonsense", ada.Resume[:idLength+1], ada.Resume[:idLength+1] + bob.Resume[idLength+1:]} {
		same(t, ticket, hello("", ticket).Resumed, false)
	}
	same(t, "under another account", hello("eve", ada.Resume).Resumed, false)
	same(t, "her own", hello("", ada.Resume).Client, ada.Client)
}
