package chaos

import (
	"slices"

	"github.com/throng/throng/internal/sim"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/internal/worker"
)

// rollout is how a run goes from the old build to the patch.
type rollout uint8

const (
	// oneBuild has no patch, and none of the relics.
	oneBuild rollout = iota
	// oneWay has migrations that the old build cannot undo.
	oneWay
	// backAndForth has a way back, and the operator keeps changing its mind.
	backAndForth
)

func rolloutOf(seed uint64) rollout {
	return [...]rollout{oneBuild, oneWay, backAndForth, oneBuild}[seed%4]
}

// deployment is the operator's part in a run.
type deployment struct {
	rollout    rollout
	old, patch *worker.Definition
}

// deploy replaces a node now and then while it is stormy, and all the outdated nodes that are left when the storm ends.
func (r *run) deploy() {
	if r.rollout == oneBuild || r.tick > stormTicks {
		return
	}
	changesMind := r.random.IntN(4*tickRate) == 0
	switch {
	case r.game == r.old && (changesMind || !r.stormy()):
		r.setBuild(r.patch)
	case changesMind && r.stormy() && r.rollout == backAndForth:
		r.setBuild(r.old)
	}
	var outdated []*sim.Node
	for _, n := range slices.Concat(r.world.Workers, r.world.Gateways) {
		if n.Game != r.game && !n.Draining() {
			outdated = append(outdated, n)
		}
	}
	if !r.stormy() {
		for _, n := range outdated {
			r.replace(n)
		}
	} else if len(outdated) > 0 && len(r.world.Workers) < 7 && r.random.IntN(2*tickRate) == 0 {
		r.replace(outdated[r.random.IntN(len(outdated))])
	}
}

func (r *run) setBuild(game *worker.Definition) {
	if err := r.world.SetBuild(game); err != nil {
		panic(err)
	}
	r.game = game
	r.deploys++
}

func (r *run) replace(n *sim.Node) {
	if n.Worker != nil {
		r.world.AddWorker()
	} else {
		r.world.AddGateway()
	}
	r.world.Drain(n)
}

// checkCarried requires that the old build has lost nothing that it carried.
func (r *run) checkCarried(c *census) {
	for _, e := range c.entities {
		x, isRelic := e.State().(*Relic)
		if !isRelic {
			continue
		}
		dimmed := slices.ContainsFunc(x.Runes, func(r Rune) bool { return r.Glow != x.Blessings*len(r.Name) })
		if x.Gems != x.Blessings || dimmed {
			r.violate(Builds, "relic %d has had %d blessings, and has %d gems and the runes %v", e.ID(), x.Blessings, x.Gems, x.Runes)
		}
	}
}

// checkDeployEnd is for when every node runs the patch.
func (r *run) checkDeployEnd(all map[wire.EntityID]*worker.Entity) {
	if r.rollout == oneBuild {
		return
	}
	if slices.ContainsFunc(slices.Concat(r.world.Workers, r.world.Gateways), func(n *sim.Node) bool { return n.Game != r.patch }) {
		r.violate(Builds, "a node of the old build has not left")
		return
	}
	counts := map[string]int{}
	var coins, posted, blessings int
	for _, e := range all {
		var x hoarder
		counts[e.Kind().Name]++
		switch e.Kind().Name {
		case "Relic":
			relic := stateOf[Relic](e)
			blessings += relic.Blessings
			x = relic
		case "Idol":
			x = stateOf[Idol](e)
		case "Wisp":
			blessings -= stateOf[Wisp](e).Sent
		}
		if x != nil {
			coins += x.coins()
			posted += x.hoard().Posted
		}
	}
	if counts["Relic"] != relics || counts["Idol"] != idols || counts["Wisp"] != wisps {
		r.violate(Builds, "there are %d relics, %d idols and %d wisps", counts["Relic"], counts["Idol"], counts["Wisp"])
	}
	if coins != (relics+idols)*coinsEach || posted != 0 || blessings != 0 {
		r.violate(Builds, "there are %d coins, with %d on their way, and %d more blessings than were sent", coins, posted, blessings)
	}
}
