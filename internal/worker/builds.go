package worker

import (
	"slices"

	"github.com/throng/throng/internal/build"
	"github.com/throng/throng/internal/evolve"
	"github.com/throng/throng/internal/record"
	"github.com/throng/throng/internal/wire"
)

// builds is what a worker knows of the game's other builds: those that have written to the store, and those that run beside it.
type builds struct {
	catalog *evolve.Catalog
	// reader reads as this build does. ownLayouts counts this build's, and storedLayouts those that the store last sent.
	reader                    *evolve.Reader
	ownLayouts, storedLayouts int

	// met has the build of each node that has told it, which is nil if it is this one.
	met    map[wire.Node]*otherBuild
	byHash map[uint64]*otherBuild
	own    *build.Build
}

// otherBuild is one that some live node runs.
type otherBuild struct {
	*build.Build
	// hears turns what it says into this build's, and speaks the reverse. self changes nothing, and says what it can run itself.
	hears, speaks, self *build.Dialect
	reader              *evolve.Reader
}

func newBuilds(game *Definition, layouts map[uint64][]byte) builds {
	catalog := evolve.NewCatalog(layouts)
	return builds{
		catalog: catalog, reader: evolve.NewReader(catalog, game.Forms), ownLayouts: len(game.Forms.Layouts()),
		met: map[wire.Node]*otherBuild{}, byHash: map[uint64]*otherBuild{},
	}
}

// hasHistory reports whether any other build has had this world.
func (bs *builds) hasHistory() bool { return bs.catalog.Len() > bs.ownLayouts }

func (bs *builds) learn(layouts map[uint64][]byte) {
	if layouts != nil {
		bs.catalog.Add(layouts)
		bs.storedLayouts = len(layouts)
	}
}

// other returns what the worker keeps of a build, or nil for its own.
func (bs *builds) other(game *Definition, theirs *build.Build) *otherBuild {
	if bs.own == nil {
		bs.own = game.Build()
		bs.byHash[bs.own.Hash()] = nil
	}
	hash := theirs.Hash()
	if _, known := bs.byHash[hash]; !known {
		bs.byHash[hash] = &otherBuild{
			Build: theirs, reader: evolve.NewReader(bs.catalog, theirs.Forms),
			hears: build.Between(theirs, bs.own), speaks: build.Between(bs.own, theirs), self: build.Between(theirs, theirs),
		}
	}
	return bs.byHash[hash]
}

// Meet tells the worker another node's build, before it gets any records from that node.
func (w *Worker) Meet(n wire.Node, theirs *build.Build) {
	if _, known := w.builds.met[n]; known || w.view.Gone(n) {
		return
	}
	other := w.builds.other(w.game, theirs)
	w.builds.met[n] = other
	if l := w.links[n]; l != nil {
		l.other = other
	}
	if find(w.peers, n) != nil {
		w.resurvey() // some entities may have been waiting to go there
	}
}

// hasMet reports whether the worker knows which build another runs.
func (w *Worker) hasMet(p *link) bool {
	_, met := w.builds.met[p.node]
	return met || !w.config.Meets
}

func (w *Worker) isStaying(n wire.Node) bool {
	m := w.view.Member(n)
	return m != nil && !m.Leaving
}

// pickPeer returns a worker that is staying and passes a test, or nil. A number spreads the choices over them.
func (w *Worker) pickPeer(spread wire.EntityID, suits func(*link) bool) *link {
	for i := range w.peers {
		p := w.peers[(int(spread%1024)+i)%len(w.peers)]
		if !p.retired && w.isStaying(p.node) && w.hasMet(p) && suits(p) {
			return p
		}
	}
	return nil
}

// pickBuild is pickPeer among the workers of other builds.
func (w *Worker) pickBuild(spread wire.EntityID, suits func(*otherBuild) bool) *link {
	return w.pickPeer(spread, func(p *link) bool { return p.other != nil && suits(p.other) })
}

// firstOfItsBuild reports whether no older worker runs the same build.
func (w *Worker) firstOfItsBuild() bool {
	return !slices.ContainsFunc(w.peers, func(p *link) bool { return p.node < w.config.ID && p.other == nil })
}

// reads reports whether the build could restore a stored entity.
func (b *otherBuild) reads(e *record.Entity) bool {
	_, err := b.reader.Stored(e)
	return err == nil
}

// call returns a stored message's type in the build, or nil if that could not read it.
func (b *otherBuild) call(message record.Value) *build.Message {
	reading, err := b.reader.Message(message)
	if err != nil {
		return nil
	}
	return b.Call(reading.Form.Name)
}
