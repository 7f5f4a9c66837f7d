package builds

import (
	"github.com/throng/throng/internal/build"
	"github.com/throng/throng/internal/evolve"
	"github.com/throng/throng/internal/game"
	"github.com/throng/throng/internal/record"
	"github.com/throng/throng/internal/worker/faults"
)

// Builds is one worker's knowledge of all builds.
type Builds struct {
	spec   *game.Spec
	faults *faults.Log

	catalog *evolve.Catalog
	// reader reads as this build does.
	reader *evolve.Reader
	// ownLayouts counts this build's layouts, and storedLayouts those that the store last sent.
	ownLayouts, storedLayouts int

	// own is this build. It is worked out when the worker first meets another node.
	own *build.Build
	// others has each build that has been met, by its hash. This build's entry is nil.
	others map[uint64]*Other
}

// Other is another build, which some node runs.
type Other struct {
	*build.Build
	// Hears turns what the other build says into this build's form, and Speaks does the reverse.
	Hears, Speaks *build.Dialect
	// Self changes nothing, and says what the other build can run itself.
	Self *build.Dialect

	reader *evolve.Reader
}

// New returns what a worker knows at its start, given the layouts that the store has.
func New(spec *game.Spec, log *faults.Log, layouts map[uint64][]byte) *Builds {
	catalog := evolve.NewCatalog(layouts)
	return &Builds{
		spec:       spec,
		faults:     log,
		catalog:    catalog,
		reader:     evolve.NewReader(catalog, spec.Forms),
		ownLayouts: len(spec.Forms.Layouts()),
		others:     map[uint64]*Other{},
	}
}

// HasHistory reports whether any other build has had this world.
func (b *Builds) HasHistory() bool { return b.catalog.Len() > b.ownLayouts }

// Learn takes all the layouts that the store has, or nil if it has sent none.
func (b *Builds) Learn(layouts map[uint64][]byte) {
	if layouts != nil {
		b.catalog.Add(layouts)
		b.storedLayouts = len(layouts)
	}
}

// StoredLayouts returns how many layouts the store had when it last sent them.
func (b *Builds) StoredLayouts() int { return b.storedLayouts }

// Reader returns the reader of records into this build's forms.
func (b *Builds) Reader() *evolve.Reader { return b.reader }

// Name returns the name of the kind or the message that has a layout.
func (b *Builds) Name(layout uint64) string { return b.catalog.Name(layout) }

// Meet returns what the worker keeps of a build, or nil if the build is its own.
func (b *Builds) Meet(theirs *build.Build) *Other {
	if b.own == nil {
		b.own = b.spec.Build()
		b.others[b.own.Hash()] = nil
	}
	hash := theirs.Hash()
	if other, known := b.others[hash]; known {
		return other
	}
	other := &Other{
		Build:  theirs,
		Hears:  build.Between(theirs, b.own),
		Speaks: build.Between(b.own, theirs),
		Self:   build.Between(theirs, theirs),
		reader: evolve.NewReader(b.catalog, theirs.Forms),
	}
	b.others[hash] = other
	return other
}

// ReportReading reports what is amiss with a record, if it is the first of its layout to be read.
func (b *Builds) ReportReading(reading *evolve.Reading) {
	if !reading.First() {
		return
	}
	name := reading.Form.Name
	for _, path := range reading.Unknown() {
		_ = b.faults.Decline("field carried", evolve.CarriedProblem(name, path))
	}
	for _, path := range reading.Missed() {
		_ = b.faults.Refuse("migration does not match", evolve.MissedProblem(name, path))
	}
	// A migration that matches nothing was probably meant for what is carried.
	if reading.Carry != nil && len(reading.Missed()) == 0 {
		for _, path := range b.reader.Unmatched(reading.Form) {
			_ = b.faults.Refuse("migration does not match", evolve.UnmatchedProblem(name, path))
		}
	}
}

// Is reports whether two builds are the same. As a method value, it is a test that only one build passes.
func (o *Other) Is(other *Other) bool { return o == other }

// Restores reports whether the build could restore a stored entity.
func (o *Other) Restores(e *record.Entity) bool {
	_, err := o.reader.Stored(e)
	return err == nil
}

// Accepts reports whether the build could be handed a live entity. It calls fields only if the layout alone does not decide that.
func (o *Other) Accepts(layout uint64, carry *evolve.Carry, fields func() []byte) bool {
	return o.reader.Accepts(layout, carry, fields) == nil
}

// readCall returns a stored message's type in the build, or nil if the build could not read the message.
func (o *Other) readCall(message record.Value) *build.Message {
	reading, err := o.reader.Message(message)
	if err != nil {
		return nil
	}
	return o.Call(reading.Form.Name)
}
