package worker

import (
	"errors"
	"slices"

	"github.com/throng/throng/internal/build"
	"github.com/throng/throng/internal/record"
	"github.com/throng/throng/internal/schema"
	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
)

// This file reads the ghosts, inputs and commands that come from a node of another build.

var errNoSuchKind = errors.New("a ghost is of no kind that its worker has")

// readKind reads a kind's number in another worker's build. It returns nil if this build lacks the kind.
func (w *Worker) readKind(l *link, r *wire.Reader) *Kind {
	number := r.Uvarint()
	if l.other != nil && number < uint64(len(l.other.Kinds)) {
		return w.game.kindNamed(l.other.Kinds[number].Name)
	}
	if l.other != nil || number >= uint64(len(w.game.kinds)) {
		r.Fail(errNoSuchKind)
		return nil
	}
	return w.game.kinds[number]
}

// translateGhost returns a ghost's fields as they would be if its entity came here.
// If they cannot be read so, it marks the ghost, and returns those that the two builds share.
func (w *Worker) translateGhost(g *Entity, from *otherBuild, fields []byte, carried record.Carried) []byte {
	number := from.speaks.Kinds[g.kind.index].Number
	if number < 0 {
		return g.published // a worker has ghosts only of the kinds that it has
	}
	reading, err := w.builds.reader.Fields(record.Value{Layout: from.Forms.Kinds[g.kind.Name].Hash(), Data: fields}, carried)
	var own []byte
	if err == nil {
		own, err = reading.Finish()
	}
	g.more().misread = err != nil
	if err == nil {
		return own
	}
	r := wire.NewReader(fields)
	return slices.Concat(from.hears.Kinds[number].Carried.Values(func(t *schema.Type) []byte { return t.Take(&r) })...)
}

// translateFrame turns an input for a kind into another build's. It leaves out any message that this could not run, and then reports false.
func translateFrame(d *build.Dialect, input []byte, kind string) (_ []byte, whole bool) {
	var f stream.Frame
	r := wire.NewReader(input)
	f.Read(&r, len(d.Kinds))
	whole = true
	for _, message := range [...]*[]byte{&f.Action, &f.Message} {
		switch {
		case len(*message) == 0:
		case d.Inputs.Takes(*message, kind):
			*message, _ = d.Inputs.Of(*message).Order(*message) // Takes has tried that
		default:
			*message = nil
			whole = false
		}
	}
	for i := range f.Sightings {
		f.Sightings[i].Kind = d.Kinds[f.Sightings[i].Kind].Number
	}
	f.Sightings = slices.DeleteFunc(f.Sightings, func(s stream.Sighting) bool { return s.Kind < 0 })
	return f.Append(nil), whole
}

// translates reports whether another build could run all the inputs that are waiting. It works on nil too.
func (q *inputQueue) translates(d *build.Dialect, kind string) bool {
	return q == nil || !slices.ContainsFunc(q.waiting, func(input []byte) bool {
		_, whole := translateFrame(d, input, kind)
		return !whole
	})
}

func (q *inputQueue) translate(d *build.Dialect, kind string) {
	for i, input := range q.waiting {
		q.waiting[i], _ = translateFrame(d, input, kind)
	}
}

// translateInput returns an input from a gateway of another build in this one's form, or nil if the avatar is going to that build for it.
func (w *Worker) translateInput(from *otherBuild, e *Entity, input []byte) []byte {
	translated, whole := translateFrame(from.hears, input, e.kind.Name)
	if whole {
		return translated
	}
	if _, wanted := translateFrame(from.self, input, e.kind.Name); wanted && w.moveForBuild(e, from.is) {
		return nil
	}
	w.Count("input refused")
	return translated
}

func (b *otherBuild) is(other *otherBuild) bool { return b == other }

// deliverTranslated is deliverCommand for a gateway of another build. If only that build can run the command, the entity goes there.
func (w *Worker) deliverTranslated(from *otherBuild, e *Entity, s *session, m stream.Command) (_ stream.Outcome, data []byte) {
	commands := from.hears.Commands
	if e != nil && !commands.Takes(m.Message, e.kind.Name) && from.self.Commands.Takes(m.Message, e.kind.Name) && w.moveForBuild(e, from.is) {
		return stream.Missed, nil
	}
	translation := commands.Of(m.Message)
	var err error
	if m.Message, err = translation.Order(m.Message); err != nil {
		w.Count("command refused")
		return stream.Refused, []byte(err.Error())
	}
	result, data := w.deliverCommand(e, s, m)
	if result != stream.Ran {
		return result, data
	}
	if data, err = translation.Reply(data); err != nil {
		return stream.Unknown, []byte("the command has run, but " + err.Error())
	}
	return stream.Ran, data
}
