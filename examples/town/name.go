package town

import (
	"errors"
	"fmt"
	"strings"
	"unicode"

	"github.com/throng/throng"
)

const longestName = 64

// ChooseName is a command to the session. A client that joins with no name looks on until it has sent this.
type ChooseName struct{ Name string }

// Named is the call that says that a player's name is its own.
type Named struct{ Tries int }

func addNames(game *throng.Game) {
	game.OnJoin(func(w *throng.World, s throng.Session) {
		if s.Name == "" {
			_ = w.SetFocus(s.Client, throng.Overworld, throng.Vec3{})
		} else {
			enter(w, s.Client, s.Name)
		}
	})
	throng.OnSessionCommand(game, func(w *throng.World, s throng.Session, c ChooseName) (throng.ID, error) {
		name := strings.TrimSpace(c.Name)
		switch {
		case w.Avatar(s.Client) != 0:
			return 0, errors.New("you have a name already")
		case name == "" || len(name) > longestName || strings.ContainsFunc(name, unicode.IsControl):
			return 0, fmt.Errorf("a name is one line of 1 to %d bytes", longestName)
		}
		player := enter(w, s.Client, name)
		return player, w.SetFocus(s.Client, throng.Overworld)
	})
	throng.OnCall(game, func(*Player, *throng.Tick, Named) {})
	throng.OnFailed(game, func(p *Player, _ *throng.Tick, taken Named, _ throng.CallFailure) { p.claimName(taken.Tries + 1) })
}

func enter(w *throng.World, client throng.Client, name string) throng.ID {
	player := Player{Name: name, Gold: startingGold, Fighter: Fighter{Health: FullHealth}}
	return throng.SpawnFor(w, client, w.Rand().InDisc(SquareRadius), player)
}

// claimName makes the name the player's key, by which the player can be found whether or not it is online.
// Each try after the first numbers the name: "Ada #2", "Ada #3" and so on.
func (p *Player) claimName(tries int) {
	if tries > 0 {
		plain := strings.TrimSuffix(p.Name, fmt.Sprint(" #", tries))
		p.Name = fmt.Sprint(plain, " #", tries+1)
	}
	_ = p.TakeKey(strings.ToLower(p.Name), Named{tries})
}
