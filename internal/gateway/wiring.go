package gateway

import (
	"time"

	"github.com/throng/throng/internal/gateway/feed"
	"github.com/throng/throng/internal/gateway/replica"
	"github.com/throng/throng/internal/gateway/session"
	"github.com/throng/throng/internal/gateway/watch"
	"github.com/throng/throng/internal/protocol"
	"github.com/throng/throng/internal/wire"
)

// The replica and the sessions may not import each other. This file has the two types through which they are joined.

// replicaListener takes the replica's changes to the clients that they concern. It ignores those for other gateways' clients.
type replicaListener struct{ sessions *session.Table }

func (l *replicaListener) Added(owner wire.ClientID, at replica.Ref) {
	if c := l.sessions.Find(owner); c != nil {
		feedOf(c).Gain(at)
	}
}

func (l *replicaListener) Reowned(from, to wire.ClientID, at replica.Ref) {
	if c := l.sessions.Find(from); c != nil {
		feedOf(c).LoseToOther(at)
	}
	if c := l.sessions.Find(to); c != nil {
		feedOf(c).GainFromOther(at)
	}
}

func (l *replicaListener) LostInCrash(owner wire.ClientID) { l.sessions.LostInCrash(owner) }

func (l *replicaListener) ChangedWorker(e *replica.Entity, nextInput uint64) {
	l.sessions.ResendInputs(e.Owner, e.ID, e.Worker, nextInput)
}

func (l *replicaListener) Event(to wire.ClientID, event replica.Event) {
	c := l.sessions.Find(to)
	if c == nil {
		return
	}
	if queued := feedOf(c).TellEvent(event); !queued {
		c.FellBehind()
	}
}

func (l *replicaListener) Notice(to wire.ClientID, message []byte) {
	l.Event(to, replica.Event{Message: append([]byte{protocol.MsgNotice}, message...)})
}

// sessionWorld answers the sessions' questions from the replica, and takes their changes to the feeds and the watches.
type sessionWorld struct {
	replica *replica.Replica
	cells   *watch.Cells
	follows *watch.Follows
}

func (w *sessionWorld) Clock() (wire.Tick, time.Time) {
	frame := w.replica.Frame()
	return frame.Tick, frame.UTC
}

func (w *sessionWorld) Entity(id wire.EntityID) (session.Entity, bool) {
	frame := w.replica.Frame()
	at := frame.Index[id]
	if at == 0 {
		return session.Entity{}, false
	}
	e := frame.Entities[at]
	return session.Entity{Worker: e.Worker, Owner: e.Owner, Kind: e.Kind, Gone: frame.IsGone(at)}, true
}

func (w *sessionWorld) AwaitsEntity(owner wire.ClientID) bool { return w.replica.HasWaitingStay(owner) }

func (w *sessionWorld) Refollow(before, after []wire.EntityID) { w.follows.Replace(before, after) }

func (w *sessionWorld) Reclaim(adopted []session.Adopted) {
	owned := w.replica.Frame().ByOwner()
	for _, a := range adopted {
		a.Feed.(*feed.Feed).Reclaim(owned[a.Client], a.Avatar)
	}
}

func (w *sessionWorld) Transfer(from, to session.Feed) { to.(*feed.Feed).TakeOver(from.(*feed.Feed)) }

func (w *sessionWorld) Release(released session.Feed) {
	f := released.(*feed.Feed)
	w.cells.Replace(f.WatchedCells(), nil)
	f.SetWatchedCells(nil)
}
