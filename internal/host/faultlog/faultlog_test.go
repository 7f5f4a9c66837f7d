package faultlog_test

import (
	"errors"
	"log/slog"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/throng/throng/internal/host/faultlog"
	"github.com/throng/throng/internal/worker"
)

// onFakeClock runs a test in which sleeping takes no time.
func onFakeClock(t *testing.T, test func(t *testing.T, l *faultlog.Log, written *strings.Builder)) {
	synctest.Test(t, func(t *testing.T) {
		var written strings.Builder
		test(t, faultlog.New(slog.New(slog.NewTextHandler(&written, nil))), &written)
	})
}

func TestAWarningIsAlwaysCountedAndLoggedEveryTenSeconds(t *testing.T) {
	onFakeClock(t, func(t *testing.T, l *faultlog.Log, written *strings.Builder) {
		for range 25 {
			l.Warn("slow", "it is slow")
			time.Sleep(time.Second)
		}
		if lines := strings.Count(written.String(), "\n"); lines != 3 || l.Counts()["slow"] != 25 {
			t.Errorf("%d lines, and the counts %v", lines, l.Counts())
		}
	})
}

func TestOnePanicDoesNotHideAnother(t *testing.T) {
	onFakeClock(t, func(t *testing.T, l *faultlog.Log, written *strings.Builder) {
		for range 4 {
			l.Mistake("panic", &worker.Panic{Site: "Hero.Tick"})
		}
		l.Mistake("panic", &worker.Panic{Site: "Hero.Sell"})
		time.Sleep(5 * time.Second)
		l.Mistake("panic", &worker.Panic{Site: "Hero.Tick"})
		if log := written.String(); strings.Count(log, "\n") != 3 || !strings.HasSuffix(log, "others_not_logged=3\n") {
			t.Error(log)
		}
	})
}

func TestTheFirstHundredUnreadableRecordsAreEachLogged(t *testing.T) {
	onFakeClock(t, func(t *testing.T, l *faultlog.Log, written *strings.Builder) {
		for range 150 {
			l.Mistake("unreadable record", errors.New("it is cut short"))
		}
		if lines := strings.Count(written.String(), "\n"); lines != 100 {
			t.Errorf("%d lines", lines)
		}
	})
}
