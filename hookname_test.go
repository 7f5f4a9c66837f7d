package throng

import (
	"reflect"
	"strings"
	"testing"
	"time"
)

func TestAMethodIsJudgedByItsNameAndItsForm(t *testing.T) {
	var (
		plain   func(*Tick)
		bare    func()
		waking  func(*Tick, time.Duration)
		failing func(*Tick, CallFailure)
		staying func(*Tick) time.Duration
		placing func(*Tick, Space)
		handler func(*Tick, struct{})
	)
	for _, c := range []struct {
		names   string
		form    any
		hasHook bool
		want    string
	}{
		{"OnTick Ontick OnTcik Tikc Tik Tickk TICK", plain, false, "Tick"},
		{"OnSpwan Onspawn On_Spawn OnSpawm OmSpawn OnSpawnn Spawn Spwan OnSpawned", plain, false, "OnSpawn"},
		{"OnSpwan Onspawn", bare, false, "OnSpawn"},
		{"OnSpwan Onspawn", plain, true, "OnSpawn"},
		{"OnDeSpawn OnDespwan OnDepawn OnDespawned", plain, false, "OnDespawn"},
		{"OnSlep OnSleeep OnAsleep OnSlept", plain, false, "OnSleep"},
		{"OnWakeUp OnWakeup OnWoke OnAwake OnWkae", waking, false, "OnWake"},
		{"OnWakeUp OnWkae", plain, false, "OnWake"},
		{"AuthorityGained OnAuthorityGain OnGainAuthority OnAutorityGaind", plain, false, "OnAuthorityGained"},
		{"AuthorityLost OnAuthorityLoss OnLostAuthority", plain, false, "OnAuthorityLost"},
		{"CallFailed OnCallFail OnCallFailure OnCalFailed OnFailed", failing, false, "OnCallFailed"},
		{"Abandoned OnAbandon OnAbandonned", staying, false, "OnAbandoned"},
		{"Evicted OnEvict OnEviction", placing, false, "OnEvicted"},

		{"Tick OnSpawn OnDespawn OnSleep OnAuthorityGained OnAuthorityLost", plain, false, ""},
		{"Kick Pick Lick Stick Trick Ticks Tickle TickAI OnKick OnClick On O", plain, false, ""},
		{"Respawn OnRespawn Unspawn SpawnAll Spawner Despawn Sleep Wake WakeUp Sweep OnSweep OnWave OnTake", plain, false, ""},
		{"Abandon Abandoned Evict Evicted Failed", plain, false, ""},
		{"Sleep Wake OnTake", waking, false, ""},
		{"OnCastFailed", failing, false, ""},
		{"Spawn OnSpawned OnTick Tik", bare, false, ""},
		{"Spawn OnSpawned OnTick OnWakeUp OnWave OnEvict OnRespawn", handler, false, ""},
		{"Spawn OnSpawned OnTick Tick2", plain, true, ""},
	} {
		for name := range strings.FieldsSeq(c.names) {
			var meant []string
			for _, hook := range hookSpecs {
				if hook.mistakenFor(name, reflect.TypeOf(c.form), c.hasHook) {
					meant = append(meant, hook.name)
				}
			}
			if got := strings.Join(meant, " "); got != c.want {
				t.Errorf("%s, a %T, is taken for %q, want %q", name, c.form, got, c.want)
			}
		}
	}
}
