package throng

import (
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/throng/throng/internal/spelling"
)

// hookSpec describes a hook, for telling whether a method was meant to be it.
type hookSpec struct {
	name string
	// form is the hook's signature, without its receiver.
	form reflect.Type
	// variants are other wordings of what follows "On", in lower case.
	variants []string
}

var plainForm = reflect.TypeFor[func(*Tick)]()

var hookSpecs = []hookSpec{
	{name: "Tick", form: plainForm},
	{name: "OnSpawn", form: plainForm, variants: []string{"spawned", "spawning"}},
	{name: "OnDespawn", form: plainForm, variants: []string{"despawned", "despawning"}},
	{name: "OnSleep", form: plainForm, variants: []string{"slept", "sleeping", "asleep", "fallasleep"}},
	{
		name:     "OnWake",
		form:     reflect.TypeFor[func(*Tick, time.Duration)](),
		variants: []string{"wakeup", "waking", "woke", "woken", "wokeup", "awake", "awaken"},
	},
	{name: "OnAuthorityGained", form: plainForm, variants: []string{"authoritygain", "gainauthority", "gainedauthority"}},
	{name: "OnAuthorityLost", form: plainForm, variants: []string{"authorityloss", "loseauthority", "lostauthority"}},
	{
		name:     "OnCallFailed",
		form:     reflect.TypeFor[func(*Tick, CallFailure)](),
		variants: []string{"callfail", "callfails", "callfailure", "failed"},
	},
	{
		name:     "OnAbandoned",
		form:     reflect.TypeFor[func(*Tick) time.Duration](),
		variants: []string{"abandon"},
	},
	{
		name:     "OnEvicted",
		form:     reflect.TypeFor[func(*Tick, Space)](),
		variants: []string{"evict", "eviction"},
	},
}

// entityVerbs are what an entity does, as well as what its hooks are told of. Without "On" they are ordinary names.
var entityVerbs = []string{"despawn", "sleep", "wake"}

// ordinaryWords are one edit from a hook's name, but mean something else.
var ordinaryWords = []string{
	"ticks", "stick", "trick", "thick", "tack", "tock", "tuck",
	"spawns", "span", "pawn", "unspawn", "nospawn", "despawns",
	"sleepy", "sleek", "sleet", "seep", "sheep", "steep", "sweep", "insleep", "unsleep", "nosleep",
	"wade", "wage", "wane", "ware", "wave",
}

// likeness is how close a method's name is to a hook's.
type likeness uint8

const (
	unlike   likeness = iota
	reworded          // a name that somebody might also choose on purpose, such as Spawn or OnTick
	misspelt          // a name that is nobody's choice, such as OnSpwan
)

// mistakenFor reports whether a method was meant to be the hook. form is the method's signature, and hasHook says
// that the kind has the hook as well. A false alarm stops a working game, so the more ordinary the name is, the
// more the rest must agree.
func (h hookSpec) mistakenFor(name string, form reflect.Type, hasHook bool) bool {
	if name == h.name {
		return false
	}
	if foldName(name) == foldName(h.name) {
		return true
	}
	_, hasOn := hookWord(name)
	fits := form == h.form || hasOn && form == plainForm
	switch h.likeness(name) {
	case misspelt:
		// Many names are one edit from a word as short as "tick" or "wake".
		word, _ := hookWord(h.name)
		return fits || len(word) > 4
	case reworded:
		// The hook itself may be what calls the method.
		return fits && !hasHook
	default:
		return false
	}
}

func (h hookSpec) likeness(name string) likeness {
	word, hasOn := hookWord(name)
	wanted, wantsOn := hookWord(h.name)
	switch {
	case slices.Contains(ordinaryWords, word), rhymes(word, wanted):
		return unlike
	case hasOn && slices.Contains(h.variants, word):
		return reworded
	case isTypo(foldName(name), foldName(h.name)):
		if strings.HasPrefix(word, wanted) {
			return reworded // such as Tick2
		}
		return misspelt
	case !hasOn && slices.Contains(entityVerbs, wanted):
		return unlike
	case hasOn != wantsOn && isTypo(word, wanted):
		return reworded
	}
	return unlike
}

// isTypo allows one edit, or two in a long name.
func isTypo(got, want string) bool {
	if len(want) >= len("OnAuthorityLost") {
		return spelling.Edits(got, want) <= 2
	}
	return spelling.Edits(got, want) <= 1
}

// rhymes reports whether two words differ in their first letter alone, as "kick" and "tick" do, or "respawn" and "despawn".
func rhymes(a, b string) bool { return a != "" && a != b && a[1:] == b[1:] }

func foldName(name string) string { return strings.ToLower(strings.ReplaceAll(name, "_", "")) }

// hookWord returns a name in lower case without its "On", and whether it had one.
func hookWord(name string) (word string, hasOn bool) { return strings.CutPrefix(foldName(name), "on") }
