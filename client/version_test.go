package client_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/throng/throng/client"
	"github.com/throng/throng/internal/connection"
	"github.com/throng/throng/internal/protocol"
)

// firstVersionsServer answers a hello as a server of version 1 does.
func firstVersionsServer() client.Transport {
	reason := fmt.Sprintf("bad packet: the client speaks protocol versions %[1]d to %[1]d, and this server speaks 1", protocol.Version)
	return &recording{packets: [][]byte{connection.AppendClose(nil, reason)}}
}

func expectAdviceToUpgradeServer(t *testing.T, err error) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), "the server must be upgraded") {
		t.Errorf("the client ends with %v", err)
	}
}

func TestAServerOfVersionOneMustBeUpgraded(t *testing.T) {
	c := client.New(firstVersionsServer())
	c.SetRedial(func() client.Transport {
		t.Error("the client tried again")
		return firstVersionsServer()
	})
	for second := range int64(5) {
		expectAdviceToUpgradeServer(t, c.Update(time.Unix(second, 0)))
	}
}

func TestAClientThatResumesOnAServerOfAnotherVersionGivesUpWithTheReason(t *testing.T) {
	w, ada := joinMarket(t)
	ada.SetRedial(firstVersionsServer)
	ada.Reconnect()
	var err error
	for second := time.Duration(1); second < 60 && err == nil; second++ {
		err = ada.Update(w.Now().Add(second * time.Second))
	}
	expectAdviceToUpgradeServer(t, err)
}
