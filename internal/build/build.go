// Package build describes one build of a game, as far as other processes depend on it. It says whether two builds
// can run side by side, and turns one build's fields and messages into the other's. It does no I/O, and runs no game code.
package build

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/throng/throng/internal/evolve"
	"github.com/throng/throng/internal/protocol"
	"github.com/throng/throng/internal/schema"
)

// Build is what a process tells another when they meet.
type Build struct {
	Game string
	// Fixed has what must be the same in any two builds that have it, each by a name that an operator would know.
	Fixed map[string]string
	// Each list is in the order of the numbers that the build gives its items.
	Kinds                           []Kind
	Inputs, Commands, Events, Calls []Message
	Forms                           *evolve.Forms
}

// Kind is one kind, with the fields that clients get.
type Kind struct {
	Name string
	Sent []schema.Field
}

// Message is one type of message, and what takes it.
type Message struct {
	schema.Message
	// Handlers are the names of the kinds that handle the message.
	Handlers []string
	// Unbound says that the message has a handler that belongs to no kind: it is a command for the session, or a transaction.
	Unbound bool
}

// Hash differs between any two builds that another process would treat differently.
func (b *Build) Hash() uint64 {
	text, _ := json.Marshal(b) // it is plain data
	return evolve.Hash(text)
}

// Check readies a build that has come from another process, and returns why it cannot run beside this build, or nil.
func (b *Build) Check(other *Build) error {
	if other.Game != b.Game {
		return fmt.Errorf("it runs the game %q, and this is %q", other.Game, b.Game)
	}
	for _, part := range slices.Sorted(maps.Keys(b.Fixed)) {
		if theirs, has := other.Fixed[part]; has && theirs != b.Fixed[part] {
			return fmt.Errorf("its build differs from this one in %s; stop the cluster for this change", part)
		}
	}
	if err := other.validate(); err != nil {
		return fmt.Errorf("its description of its build cannot be used: %w", err)
	}
	return nil
}

// validate refuses types that could not be read, or filled with zeros.
func (b *Build) validate() error {
	if b.Forms == nil {
		return errors.New("it has no forms")
	}
	errs := []error{b.Forms.Validate()}
	for _, k := range b.Kinds {
		sent := &schema.Type{Sort: schema.Struct, Fields: k.Sent}
		err := sent.Validate()
		switch {
		case err != nil || b.Forms.Kinds[k.Name] == nil:
			errs = append(errs, errors.Join(fmt.Errorf("%s is not described", k.Name), err))
		case sent.Least() > protocol.MaxValue:
			errs = append(errs, fmt.Errorf("the replicated fields of %s take more than %d bytes", k.Name, protocol.MaxValue))
		}
	}
	for _, m := range slices.Concat(b.Inputs, b.Commands, b.Events, b.Calls) {
		errs = append(errs, m.Type.Validate())
		if m.Reply != nil {
			errs = append(errs, m.Reply.Validate())
		}
	}
	for _, m := range b.Calls {
		if b.Forms.Calls[m.Name] == nil {
			errs = append(errs, fmt.Errorf("%s is not described", m.Name))
		}
	}
	return errors.Join(errs...)
}

// CheckReads returns why a worker of this build could not read the entities of a build that is running, or nil.
// A kind that this build lacks is no reason, since those entities wait in the store.
func (b *Build) CheckReads(running *Build) error {
	reader := evolve.NewReader(evolve.NewCatalog(running.Forms.Layouts()), b.Forms)
	for _, k := range running.Kinds {
		theirs := running.Forms.Kinds[k.Name]
		if theirs.Transient || b.Forms.Kinds[k.Name] == nil {
			continue
		}
		if err := reader.Accepts(theirs.Hash(), nil, nil); err != nil {
			return fmt.Errorf("this build could not read its entities: %w", evolve.ProblemOf(k.Name, err))
		}
	}
	return nil
}

// Call returns the call with a name, or nil.
func (b *Build) Call(name string) *Message {
	if i := indexOf(b.Calls, name); i >= 0 {
		return &b.Calls[i]
	}
	return nil
}

func indexOf(messages []Message, name string) int {
	return slices.IndexFunc(messages, func(m Message) bool { return m.Name == name })
}

// Takes reports whether a kind handles the message, or with no kind, whether it is unbound. It is false for a nil message.
func (m *Message) Takes(kind string) bool {
	if m == nil {
		return false
	}
	return kind == "" && m.Unbound || slices.Contains(m.Handlers, kind)
}
