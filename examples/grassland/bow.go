package main

import (
	"errors"
	"time"

	"github.com/throng/throng"
	"github.com/throng/throng/ability"
)

// bow is the id of both the template and the ability, since nothing is crafted.
const bow = 1

func addBow(game *throng.Game) {
	rules := ability.New(game, ability.Template{
		ID: bow, Name: "bow", Mode: ability.Camera,
		Speed: 40, Lifetime: time.Second, Radius: 0.1, Cooldown: time.Second,
	})
	ability.Casts[Hunter](rules, nil)
	throng.OnSpawn(game, func(h *Hunter, _ *throng.Tick) { _ = rules.Learn(h, bow, bow) })
	ability.OnImpact(rules, func(d *Deer, t *throng.Tick, hit ability.Impact) {
		_ = t.Transact(Kill{Hunter: hit.Caster, Deer: d.ID()}, hit.Caster, d.ID())
	})
	throng.OnTransaction(game, kill)
}

// Kill is a transaction, so that one deer gives one hide, whatever crashes.
type Kill struct{ Hunter, Deer throng.ID }

func kill(t *throng.Transaction, k Kill) error {
	hunter, errHunter := throng.Member[Hunter](t, k.Hunter)
	deer, errDeer := throng.Member[Deer](t, k.Deer)
	if err := errors.Join(errHunter, errDeer); err != nil {
		return err
	}
	hunter.Bag.Hides++
	deer.Despawn()
	return nil
}
