package throng

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/throng/throng/internal/worker"
)

// noteHandler records a function that the game gave to a kind, so that checkHooks accepts it under any name.
func noteHandler(g *Game, handler any) {
	game := worker.DefinitionOf(g)
	game.Handlers = append(game.Handlers, handler)
}

// checkHooks reports the methods of a kind that were meant as hooks, and would silently never run.
// Reflection sees only those that are exported.
func checkHooks(k *worker.Kind, handlers []any) error {
	var errs []error
	for _, hook := range hookSpecs {
		errs = append(errs, checkNames(k, hook, handlers), checkPromotion(k, hook))
	}
	return errors.Join(errs...)
}

// checkNames reports the methods whose names are nearly the hook's, unless the game has registered them.
func checkNames(k *worker.Kind, hook hookSpec, handlers []any) error {
	var errs []error
	givenAsFunction := hook.name == "Tick" && k.Tick != nil || hook.name == "OnSpawn" && k.Spawned != nil
	hasHook := givenAsFunction || hasMethod(k, hook.name)
	for m := range reflect.PointerTo(k.Type).Methods() {
		if hook.mistakenFor(m.Name, formOf(m), hasHook) && !isRegistered(m, handlers) {
			errs = append(errs, fmt.Errorf(
				"%s.%s is not a hook, so Throng would never run it; name it %s, with the form %v, "+
					"or if it is not meant as that hook, register it as a handler, unexport it or rename it",
				k.Name, m.Name, hook.name, hook.form))
		}
	}
	return errors.Join(errs...)
}

// isRegistered reports whether a method is one of the handlers. A method that takes a message also counts when the
// handler of that message has its signature, since the handler may be a function that wraps it.
func isRegistered(m reflect.Method, handlers []any) bool {
	takesMessage := formOf(m) != plainForm
	return slices.ContainsFunc(handlers, func(handler any) bool {
		f := reflect.ValueOf(handler)
		return f.Type() == m.Type && (takesMessage || f.Pointer() == m.Func.Pointer())
	})
}

// checkPromotion reports a hook that an embedded struct has, but that Go does not promote to the kind.
func checkPromotion(k *worker.Kind, hook hookSpec) error {
	// A function that was given to OnTick takes the method's place. One that was given to OnSpawn does not.
	if hasMethod(k, hook.name) || hook.name == "Tick" && k.Tick != nil {
		return nil
	}
	var paths []string
	anyIsHook := false
	for _, m := range embeddedMethods(k.Type, hook.name, nil) {
		paths = append(paths, m.path)
		anyIsHook = anyIsHook || m.form == hook.form
	}
	if !anyIsHook {
		return nil
	}
	methods := strings.Join(paths, " and ")
	if _, hidden := k.Type.FieldByName(hook.name); hidden {
		return fmt.Errorf("%s.%s is a field, which hides %s, so the hook would never run; rename the field", k.Name, hook.name, methods)
	}
	return fmt.Errorf("%s.%s is ambiguous, so the hook would never run; give %s its own %s method, which calls %s",
		k.Name, hook.name, k.Type.Name(), hook.name, methods)
}

// embeddedMethod is a method of an embedded type, with the selector that reaches it from the outer struct.
type embeddedMethod struct {
	path string
	form reflect.Type
}

// embeddedMethods finds the methods with a name in all that a struct embeds. outer are the structs that led to
// this one, which an embedded pointer may lead back to.
func embeddedMethods(t reflect.Type, name string, outer []reflect.Type) []embeddedMethod {
	if t.Kind() != reflect.Struct || slices.Contains(outer, t) {
		return nil
	}
	var found []embeddedMethod
	for f := range t.Fields() {
		if !f.Anonymous {
			continue
		}
		embedded := f.Type
		if embedded.Kind() == reflect.Pointer {
			embedded = embedded.Elem()
		}
		if form := methodForm(embedded, name); form != nil {
			found = append(found, embeddedMethod{path: f.Name + "." + name, form: form})
			continue
		}
		for _, m := range embeddedMethods(embedded, name, append(outer, t)) {
			found = append(found, embeddedMethod{path: f.Name + "." + m.path, form: m.form})
		}
	}
	return found
}

func hasMethod(k *worker.Kind, name string) bool { return methodForm(k.Type, name) != nil }

// methodForm returns the signature of a method of an interface, or of a pointer to any other type. It is nil if there is none.
func methodForm(t reflect.Type, name string) reflect.Type {
	if t.Kind() == reflect.Interface {
		m, _ := t.MethodByName(name)
		return m.Type
	}
	m, found := reflect.PointerTo(t).MethodByName(name)
	if !found {
		return nil
	}
	return formOf(m)
}

// formOf returns a method's signature without its receiver.
func formOf(m reflect.Method) reflect.Type {
	parameters := slices.Collect(m.Type.Ins())
	return reflect.FuncOf(parameters[1:], slices.Collect(m.Type.Outs()), m.Type.IsVariadic())
}
