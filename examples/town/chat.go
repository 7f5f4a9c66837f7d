package town

import (
	"errors"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/throng/throng"
)

const (
	longestLine = 200 // characters
	linePause   = 300 * time.Millisecond
)

// Crier is the town's chat. It has no place, and every player's client subscribes to it.
type Crier struct{ throng.Entity }

var crier = throng.Key[Crier]("town")

// Say is a command.
type Say struct {
	Text    string
	ToParty bool
}

// Line is a call on the crier or on a party, and then its event.
type Line struct{ From, Text string }

// Listen is a call on the crier. With no Client, it only makes sure that the crier exists.
type Listen struct{ Client throng.Client }

func addChat(game *throng.Game) {
	throng.Register[Crier](game, throng.Kind{Create: throng.Placeless})
	throng.RegisterEvent[Line](game)
	throng.OnCommand(game, (*Player).Say)
	throng.OnCall(game, func(c *Crier, t *throng.Tick, l Listen) {
		if l.Client != 0 {
			_ = t.Subscribe(l.Client, c.ID())
		}
	})
	throng.OnCall(game, func(c *Crier, _ *throng.Tick, l Line) { _ = c.Emit(l) })
	throng.OnCall(game, func(p *Party, _ *throng.Tick, l Line) { _ = p.Emit(l) })
}

// Say passes a line on as it is. Whoever shows it must show it as text.
func (p *Player) Say(t *throng.Tick, s Say) error {
	to := crier
	switch {
	case s.Text == "" || utf8.RuneCountInString(s.Text) > longestLine || strings.ContainsFunc(s.Text, unicode.IsControl):
		return errors.New("say one line, of up to 200 characters")
	case t.Time().Sub(p.Spoke) < linePause:
		return errors.New("you are speaking too fast")
	case s.ToParty && p.Party == 0:
		return errors.New("you are in no party")
	case s.ToParty:
		to = partyKey(p.Party)
	}
	p.Spoke = t.Time()
	return t.Call(to, Line{From: p.Name, Text: s.Text})
}
