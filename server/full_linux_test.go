package server_test

import (
	"encoding/json"
	"errors"
	"net/http"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

func (p *process) storeFails(t *testing.T) bool {
	response, err := http.Get("http://" + p.Admin + "/api/stats")
	must(t, err)
	var stats struct {
		StoreError string `json:"store_error"`
	}
	must(t, errors.Join(json.NewDecoder(response.Body).Decode(&stats), response.Body.Close()))
	return stats.StoreError != ""
}

// A limit of 0 on the size of the server's files fails its writes as a full disk does.
func TestOnAFullDiskTheWorldGoesOnAndReportsNothingAsSaved(t *testing.T) {
	data := t.TempDir()
	p := serve(t, data)
	c, state := saver(t, p)
	limit := func(bytes uint64) {
		must(t, unix.Prlimit(p.Process.Pid, unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: bytes, Max: unix.RLIM_INFINITY}, nil))
	}
	limit(0)
	must(t, until(t, func() bool { return p.storeFails(t) }, c))
	must(t, c.Command(c.Avatar().ID(), Deposit{}, nil))
	tick := c.Tick()
	must(t, until(t, func() bool { return state().Count == 1 && c.Tick() > tick+120 }, c))
	if state().Saved != 0 {
		t.Error("a save was acknowledged")
	}
	limit(unix.RLIM_INFINITY)
	must(t, until(t, func() bool { return state().Saved == 1 }, c))
	if log := p.kill(t); !strings.Contains(log, "the store is failing") || !strings.Contains(log, "the store works again") {
		t.Errorf("the log has: %s", log)
	}
	p = serve(t, data)
	_, state = saver(t, p)
	if state().Count != 1 {
		t.Errorf("afterwards it has %+v", state())
	}
	p.kill(t)
}
