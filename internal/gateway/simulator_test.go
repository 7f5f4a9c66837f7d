package gateway_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/throng/throng/internal/sim"
	"github.com/throng/throng/internal/worker"
)

// The scenario tests and the command simulate ask for checks. The benchmarks and the real host do not.
func TestASimulatedGatewayChecksItselfOnlyWhenAsked(t *testing.T) {
	for _, checks := range []bool{false, true} {
		t.Run(fmt.Sprint(checks), func(t *testing.T) {
			w, err := sim.New(worker.DefinitionOf(arena()), sim.Config{Checks: checks})
			must(t, err)
			for !w.Ready() {
				must(t, w.Step())
			}
			w.Gateways[0].Gateway.BreakPolicy()
			defer func() {
				cause := recover()
				if found := strings.Contains(fmt.Sprint(cause), "is inconsistent"); found != checks {
					t.Errorf("the step panicked with %v", cause)
				}
			}()
			must(t, w.Step())
		})
	}
}
