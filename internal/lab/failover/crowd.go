package failover

import (
	"errors"
	"sync"
	"time"

	"github.com/throng/throng"
	"github.com/throng/throng/client"
	"github.com/throng/throng/examples/town"
	"github.com/throng/throng/internal/lab/bots"
)

// commandEvery is how often each bot sends a command. A bot is playing for as long as its commands run.
const commandEvery = 100 * time.Millisecond

// crowd is what the bots have been through since the last take.
type crowd struct {
	mu      sync.Mutex
	lastRan map[*client.Client]time.Time
	tally
}

type tally struct {
	reconnects, sessionsLost, commands, commandsLost int
	longestWait                                      time.Duration
}

// watch returns what a bot does on each frame, besides playing.
func (c *crowd) watch(number int, bot *client.Client) func() {
	var avatar throng.ID
	var next time.Time
	note := func(change func()) {
		c.mu.Lock()
		defer c.mu.Unlock()
		change()
	}
	bot.OnLost = func(error) { note(func() { c.reconnects++ }) }
	done := func(_ client.Payload, err error) {
		note(func() {
			c.commands++
			if err != nil {
				c.commandsLost++
				return
			}
			if last, ranBefore := c.lastRan[bot]; ranBefore {
				c.longestWait = max(c.longestWait, time.Since(last))
			}
			c.lastRan[bot] = time.Now()
		})
	}
	return func() {
		if now := bot.Avatar(); now != nil && now.ID() != avatar {
			if avatar != 0 {
				note(func() { c.sessionsLost++ })
			}
			avatar = now.ID()
		}
		if avatar != 0 && time.Now().After(next) {
			next = time.Now().Add(commandEvery)
			err := bot.Command(avatar, town.JoinParty{Party: bots.PartyOf(number)}, done)
			if errors.Is(err, client.ErrReconnecting) {
				done(client.Payload{}, err)
			}
		}
	}
}

// playing returns how many bots have had a command run since a time.
func (c *crowd) playing(since time.Time) (n int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, at := range c.lastRan {
		if at.After(since) {
			n++
		}
	}
	return n
}

// take returns the tally, and starts a new one.
func (c *crowd) take() (t tally) {
	c.mu.Lock()
	defer c.mu.Unlock()
	t = c.tally
	c.tally = tally{}
	return t
}
