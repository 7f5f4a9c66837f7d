package throng

import (
	"errors"
	"fmt"
	"reflect"
	"time"

	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/internal/worker"
)

// OnTick gives a registered kind its logic as a function, in place of a Tick method. It is for logic that needs
// something that the whole game shares and a field cannot hold, such as a table or a map.
func OnTick[T any, P Embeds[T]](g *Game, logic func(P, *Tick)) {
	noteHandler(g, logic)
	definition := worker.DefinitionOf(g)
	t := reflect.TypeFor[T]()
	k := definition.FindKind(t)
	if k == nil || k.Tick != nil {
		definition.Fail(fmt.Errorf("%s cannot be given logic: it must be registered first, and have none yet", t.Name()))
		return
	}
	k.Tick = func(e *worker.Entity, delta float64) { logic(stateOf[T, P](e), tickOf(e.World(), delta)) }
}

// OnSpawn is [OnTick] for a kind's OnSpawn hook, such as one that teaches abilities. A kind may have any number of these hooks.
// They run in the order in which they were added, after the kind's OnSpawn method.
func OnSpawn[T any, P Embeds[T]](g *Game, hook func(P, *Tick)) {
	noteHandler(g, hook)
	k := registered[T](g, "a spawn hook")
	earlier := k.Spawned
	k.Spawned = func(e *worker.Entity) {
		if earlier != nil {
			earlier(e)
		}
		hook(stateOf[T, P](e), tickOf(e.World(), 0))
	}
}

// registered returns the kind T, which is about to be given a hook or a handler. If T is not registered, it records that mistake
// and returns a stand-in. given is for the error.
func registered[T any](g *Game, given string) *worker.Kind {
	definition := worker.DefinitionOf(g)
	t := reflect.TypeFor[T]()
	if k := definition.FindKind(t); k != nil {
		return k
	}
	definition.Fail(fmt.Errorf("%s cannot be given %s: it must be registered first", t.Name(), given))
	return &worker.Kind{}
}

// bindHooks gives a kind the hooks that its struct has as methods. Each hook has a row in hookSpecs too.
func bindHooks[T any, P Embeds[T]](k *worker.Kind) error {
	var errs []error
	plain := func(name string) func(*worker.Entity) {
		hook := method[func(*T, *Tick)](k, name, &errs)
		if hook == nil {
			return nil
		}
		return func(e *worker.Entity) { hook(stateOf[T, P](e), tickOf(e.World(), 0)) }
	}
	k.Spawned = plain("OnSpawn")
	k.Despawned = plain("OnDespawn")
	k.Slept = plain("OnSleep")
	k.Gained = plain("OnAuthorityGained")
	k.Lost = plain("OnAuthorityLost")
	if hook := method[func(*T, *Tick)](k, "Tick", &errs); hook != nil {
		k.Tick = func(e *worker.Entity, delta float64) { hook(stateOf[T, P](e), tickOf(e.World(), delta)) }
	}
	if hook := method[func(*T, *Tick, time.Duration)](k, "OnWake", &errs); hook != nil {
		k.Woke = func(e *worker.Entity, slept time.Duration) { hook(stateOf[T, P](e), tickOf(e.World(), 0), slept) }
	}
	if hook := method[func(*T, *Tick, CallFailure)](k, "OnCallFailed", &errs); hook != nil {
		k.CallFailed = func(e *worker.Entity, target wire.EntityID, message any, cause error) {
			failure := CallFailure{Target: ID(target), Message: message, Err: cause}
			hook(stateOf[T, P](e), tickOf(e.World(), 0), failure)
		}
	}
	if hook := method[func(*T, *Tick) time.Duration](k, "OnAbandoned", &errs); hook != nil {
		k.Abandoned = func(e *worker.Entity) time.Duration { return hook(stateOf[T, P](e), tickOf(e.World(), 0)) }
	}
	if hook := method[func(*T, *Tick, Space)](k, "OnEvicted", &errs); hook != nil {
		k.Evicted = func(e *worker.Entity, from string) { hook(stateOf[T, P](e), tickOf(e.World(), 0), Space(from)) }
	}
	return errors.Join(errs...)
}

// method finds a hook by name. A method that would silently never run, or run on a copy, is an error.
func method[F any](k *worker.Kind, name string, errs *[]error) (hook F) {
	m, found := reflect.PointerTo(k.Type).MethodByName(name)
	if !found {
		return hook
	}
	hook, ok := m.Func.Interface().(F)
	_, onValue := k.Type.MethodByName(name)
	if !ok || onValue {
		*errs = append(*errs, fmt.Errorf("%s.%s would not work as a hook; give it a pointer receiver, and the form %v", k.Name, name, reflect.TypeFor[F]()))
	}
	return hook
}
