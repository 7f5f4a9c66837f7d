package session

import (
	"errors"
	"fmt"
	"slices"
)

// Check returns an error if any client's states contradict each other, or if the list of clients and the index of sessions disagree.
func (t *Table) Check() error {
	sessions := 0
	for i, c := range t.clients {
		if err := c.check(); err != nil {
			return fmt.Errorf("client %d, with session %d, %w", i, c.id, err)
		}
		if !c.phase.hasSession() {
			continue
		}
		sessions++
		if t.byID[c.id] != c {
			return fmt.Errorf("session %d is not indexed under its client", c.id)
		}
	}
	if sessions != len(t.byID) {
		return fmt.Errorf("%d clients have a session, and %d are indexed", sessions, len(t.byID))
	}
	return nil
}

// check returns an error that is the rest of a sentence about the client.
func (c *Client) check() error {
	denied := c.phase == refused || c.phase == released
	switch {
	case c.phase.hasSession() != (c.id != 0):
		return errors.New("has an id that does not go with its phase")
	case (c.phase == adopting) != (c.adoption != nil):
		return errors.New("has an adoption that does not go with its phase")
	case c.link.isAway() != (c.peer == nil):
		return errors.New("has a peer that does not go with its link")
	case c.link.isEnding() != (c.cause.reason != ""), c.link.isClosed() != (c.cause.words != ""):
		return errors.New("has a cause that does not go with its link")
	case denied && !c.link.isEnding():
		return errors.New("has been denied a session, and its link is not ending")
	case c.link == away && !c.phase.hasSession():
		return errors.New("is away with no session to wait for")
	case c.commands.unanswered > len(c.commands.queue):
		return errors.New("has more commands out than it has queued")
	case c.inputs.forwarded-c.inputs.firstKept > keptInputs:
		return errors.New("counts inputs as kept that are not")
	case !slices.IsSorted(c.subscriptions):
		return errors.New("has subscriptions that are out of order")
	}
	return nil
}
