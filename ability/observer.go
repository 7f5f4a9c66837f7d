package ability

import (
	"slices"

	"github.com/throng/throng"
	"github.com/throng/throng/client"
)

// Observer is a client's side of abilities: it follows what the characters in view know and cast, and casts for
// the avatar. Its callbacks may be nil, and run inside the client's Update or inside Cast.
type Observer struct {
	// OnCast gets each cast once. The avatar's own casts come at once, before the server has agreed.
	OnCast func(Effect)
	// OnRefused names a cast of the avatar's that did not happen, by its ability and its seed.
	OnRefused func(CastRefused)
	// OnError hears of a message that could not be read, which is left out.
	OnError func(error)

	client    *client.Client
	templates []Template
	casters   map[throng.ID]*observed
	channel   *channel // What Hold is casting, or nil.
	madeLate  bool     // Entities had entered before the observer was made.
	// unanswered has the requests that the server has yet to answer, oldest first.
	unanswered []request
}

// observed is what an observer knows of one caster.
type observed struct {
	codec Codec
	known []Learned
	seed  int32
	// since is about the tick on which the caster entered. Of the casts from before that tick, only projectiles are shown.
	since int64
}

// Observe returns the observer for a client. Call it before any entity has entered, such as straight after [client.Dial].
// The observer would never learn the abilities of an entity that had entered already.
func Observe(c *client.Client) *Observer {
	o := &Observer{client: c, casters: map[throng.ID]*observed{}, madeLate: c.Len() > 0}
	c.AddHooks(client.Hooks{
		OnChunk: o.readChunk,
		OnEvent: o.readEvent,
		OnTick:  o.tick,
		OnLeave: func(e *client.Entity) { delete(o.casters, e.ID()) },
		// The server may now run another build.
		OnReconnect: func(bool) { o.templates = nil },
	})
	return o
}

// Known returns the abilities of a character that the client holds.
func (o *Observer) Known(caster throng.ID) []Learned {
	if s := o.casters[caster]; s != nil {
		return slices.Clone(s.known)
	}
	return nil
}

// Template returns one of the server's templates, or nil.
func (o *Observer) Template(id uint32) *Template {
	if o.templates == nil {
		_ = o.client.Shared(sharedName, &o.templates) // Until the client has joined, there are no templates.
	}
	if i := slices.IndexFunc(o.templates, func(t Template) bool { return t.ID == id }); i >= 0 {
		return &o.templates[i]
	}
	return nil
}

func (o *Observer) readChunk(chunk client.Chunk) {
	if chunk.Stream != bookField {
		return
	}
	id := chunk.Entity.ID()
	if chunk.Keyframe {
		o.casters[id] = &observed{codec: Codec{Caster: id}, since: int64(o.client.DrawnTick())}
	}
	caster := o.casters[id]
	if caster == nil {
		return
	}
	for data := chunk.Data; len(data) > 0; {
		caster.codec.Near = o.client.Tick()
		message, rest, err := caster.codec.Parse(data)
		data = rest
		if err != nil && o.OnError != nil {
			o.OnError(err)
		}
		o.apply(caster, message, chunk.Entity.Owned())
	}
}

// apply acts on one of a caster's messages. owned says that the caster belongs to this client.
func (o *Observer) apply(caster *observed, message Message, owned bool) {
	switch m := message.(type) {
	case Learned:
		caster.forget(m.Ability)
		caster.known = append(caster.known, m)
	case Forgot:
		caster.forget(m.Ability)
	case NextSeed:
		caster.seed = m.Seed
	case Cast:
		caster.seed = seedAfter(m.Seed)
		if m.Requested && owned {
			o.dropOldestRequest() // The cast was shown when it was requested.
			return
		}
		effect, known := o.effect(caster, m.Ability)
		if known && (m.ServerTick >= caster.since || effect.Template.Speed > 0) {
			effect.Cast = m
			o.show(&effect)
		}
	}
}

func (c *observed) forget(ability uint64) {
	c.known = slices.DeleteFunc(c.known, func(l Learned) bool { return l.Ability == ability })
}

// effect returns the effect of one of a caster's abilities, with its Cast left unset.
func (o *Observer) effect(caster *observed, ability uint64) (e Effect, known bool) {
	if i := slices.IndexFunc(caster.known, func(l Learned) bool { return l.Ability == ability }); i >= 0 {
		learned := caster.known[i]
		e = Effect{Template: o.Template(learned.Template), Events: learned.Events, tickRate: o.client.TickRate()}
	}
	return e, e.Template != nil
}

func (o *Observer) show(e *Effect) {
	if o.OnCast != nil {
		o.OnCast(*e)
	}
}
