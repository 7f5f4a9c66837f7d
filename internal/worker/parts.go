package worker

import (
	"github.com/throng/throng/internal/worker/builds"
	"github.com/throng/throng/internal/worker/calls"
	"github.com/throng/throng/internal/worker/faults"
	"github.com/throng/throng/internal/worker/mesh"
	"github.com/throng/throng/internal/worker/roster"
	"github.com/throng/throng/internal/worker/saving"
	"github.com/throng/throng/internal/worker/search"
)

// makeParts makes a worker's parts, and gives each the others that it uses.
func (w *Worker) makeParts() {
	w.clock.Settings = w.game.Settings
	w.faults = faults.New(&w.runner, w.config.Report, w.config.Warn)
	w.builds = builds.New(&w.game.Spec, w.faults, w.config.Layouts)
	w.mesh = mesh.New(w.config.ID, &w.clock, w.config.Meets)
	w.groups = saving.NewGroups(&w.clock, w.mesh, w.faults, w.config.Ephemeral)
	w.saver = saving.NewSaver(w.groups, &w.archive, &w.recovery, w.builds)
	w.finder = search.New(&w.clock, w.mesh, w.groups, w.saver, &w.population)
	w.roster = roster.New(&w.clock, w.mesh, w.groups, w.saver, &w.players)
	w.router = calls.New(calls.Parts{
		Spec: &w.game.Spec, Clock: &w.clock, Mesh: w.mesh, Faults: w.faults, Builds: w.builds,
		Groups: w.groups, Saver: w.saver, Finder: w.finder, World: &w.delivery,
	})
	w.connectParts()

	w.population.setUp(w)
	w.grid.setUp()
	w.runner.setUp(&w.config, len(w.game.kinds))
	w.panics.setUp()
	w.handlers.setUp()
	w.scheduler.setUp()
	w.past.setUp(len(w.game.kinds))
	w.audiences.setUp()
	w.publisher.setUp()
	w.ghosts.setUp()
	w.sight.setUp()
	w.transactions.setUp()
	w.upgrades.setUp()
}

// connectParts fills in the first block of each part's struct.
func (w *Worker) connectParts() {
	w.population = population{clock: &w.clock}
	w.grid = grid{clock: &w.clock, game: w.game, mesh: w.mesh}
	w.spaces = spaces{
		archive: &w.archive, clock: &w.clock, crews: &w.crews, demand: &w.demand, faults: w.faults, game: w.game, grid: &w.grid,
		groups: w.groups, mesh: w.mesh, population: &w.population, roster: w.roster, runner: &w.runner, world: &w.world,
	}
	w.demand = demand{
		clock: &w.clock, config: &w.config, game: w.game, grid: &w.grid, groups: w.groups, lifecycle: &w.lifecycle, mesh: w.mesh,
		restorer: &w.restorer, runner: &w.runner, saver: w.saver, world: &w.world,
	}
	w.crews = crews{
		audiences: &w.audiences, events: &w.events, faults: w.faults, lifecycle: &w.lifecycle, population: &w.population,
		runner: &w.runner,
	}
	w.runner = runner{
		archive: &w.archive, auditor: &w.auditor, clock: &w.clock, events: &w.events, faults: w.faults, groups: w.groups,
		panics: &w.panics, players: &w.players, population: &w.population, queries: &w.queries, router: w.router,
		sight: &w.sight, timers: &w.timers,
	}
	w.panics = panics{clock: &w.clock, faults: w.faults}
	w.auditor = auditor{config: &w.config, faults: w.faults, population: &w.population}
	w.handlers = handlers{builds: w.builds, faults: w.faults, game: w.game, lifecycle: &w.lifecycle}
	w.lifecycle = lifecycle{
		archive: &w.archive, audiences: &w.audiences, clock: &w.clock, crews: &w.crews, delivery: &w.delivery, faults: w.faults,
		finder: w.finder, ghosts: &w.ghosts, grid: &w.grid, leavers: &w.leavers, mesh: w.mesh, panics: &w.panics,
		players: &w.players, population: &w.population, publisher: &w.publisher, runner: &w.runner, scheduler: &w.scheduler,
		sight: &w.sight, spaces: &w.spaces, timers: &w.timers,
	}
	w.spawner = spawner{
		archive: &w.archive, clock: &w.clock, faults: w.faults, lifecycle: &w.lifecycle, players: &w.players,
		population: &w.population, publisher: &w.publisher, runner: &w.runner, spaces: &w.spaces,
	}
	w.scheduler = scheduler{
		clock: &w.clock, lifecycle: &w.lifecycle, mesh: w.mesh, panics: &w.panics, population: &w.population, runner: &w.runner,
	}
	w.timers = timers{
		builds: w.builds, clock: &w.clock, delivery: &w.delivery, faults: w.faults, handlers: &w.handlers, jobs: &w.jobs,
		leavers: &w.leavers, lifecycle: &w.lifecycle, router: w.router, runner: &w.runner,
	}
	w.jobs = jobs{
		builds: w.builds, clock: &w.clock, delivery: &w.delivery, faults: w.faults, game: w.game, handlers: &w.handlers,
		population: &w.population, router: w.router, timers: &w.timers,
	}
	w.delivery = delivery{
		archive: &w.archive, builds: w.builds, clock: &w.clock, config: &w.config, faults: w.faults, game: w.game, grid: &w.grid,
		handlers: &w.handlers, jobs: &w.jobs, leavers: &w.leavers, lifecycle: &w.lifecycle, population: &w.population,
		recorder: &w.recorder, restorer: &w.restorer, router: w.router, runner: &w.runner, saver: w.saver, spawner: &w.spawner,
		transactions: &w.transactions,
	}
	w.transactions = transactions{
		archive: &w.archive, builds: w.builds, clock: &w.clock, config: &w.config, delivery: &w.delivery, faults: w.faults, finder: w.finder,
		game: w.game, groups: w.groups, handlers: &w.handlers, leavers: &w.leavers, lifecycle: &w.lifecycle, mesh: w.mesh,
		population: &w.population, router: w.router, runner: &w.runner, saver: w.saver, world: &w.world,
	}
	w.players = players{
		archive: &w.archive, audiences: &w.audiences, clock: &w.clock, events: &w.events, faults: w.faults, game: w.game,
		groups: w.groups, inputs: &w.inputs, lifecycle: &w.lifecycle, population: &w.population, restorer: &w.restorer,
		roster: w.roster, runner: &w.runner, spaces: &w.spaces, world: &w.world,
	}
	w.inputs = inputs{
		clock: &w.clock, faults: w.faults, game: w.game, handlers: &w.handlers, leavers: &w.leavers, past: &w.past,
		population: &w.population, roster: w.roster,
	}
	w.commands = commands{
		events: &w.events, faults: w.faults, game: w.game, handlers: &w.handlers, leavers: &w.leavers, players: &w.players,
		population: &w.population, roster: w.roster, runner: &w.runner, world: &w.world,
	}
	w.queries = queries{
		faults: w.faults, game: w.game, ghosts: &w.ghosts, grid: &w.grid, leavers: &w.leavers, mesh: w.mesh, past: &w.past,
		population: &w.population, runner: &w.runner, sight: &w.sight,
	}
	w.past = past{clock: &w.clock, faults: w.faults}
	w.audiences = audiences{
		clock: &w.clock, demand: &w.demand, grid: &w.grid, lifecycle: &w.lifecycle, population: &w.population, roster: w.roster,
	}
	w.publisher = publisher{
		archive: &w.archive, audiences: &w.audiences, auditor: &w.auditor, clock: &w.clock, config: &w.config, crews: &w.crews,
		events: &w.events, faults: w.faults, game: w.game, ghosts: &w.ghosts, grid: &w.grid, inputs: &w.inputs,
		lifecycle: &w.lifecycle, mesh: w.mesh, past: &w.past, population: &w.population, scheduler: &w.scheduler,
	}
	w.events = events{
		audiences: &w.audiences, faults: w.faults, game: w.game, handlers: &w.handlers, mesh: w.mesh, players: &w.players,
		runner: &w.runner,
	}
	w.streams = streams{
		audiences: &w.audiences, clock: &w.clock, faults: w.faults, game: w.game, population: &w.population, runner: &w.runner,
	}
	w.ghosts = ghosts{
		builds: w.builds, clock: &w.clock, config: &w.config, game: w.game, grid: &w.grid, leavers: &w.leavers, mesh: w.mesh,
		past: &w.past, population: &w.population, sight: &w.sight,
	}
	w.sight = sight{
		clock: &w.clock, config: &w.config, faults: w.faults, finder: w.finder, ghosts: &w.ghosts, grid: &w.grid, mesh: w.mesh,
		population: &w.population, runner: &w.runner,
	}
	w.leavers = leavers{
		clock: &w.clock, config: &w.config, crews: &w.crews, finder: w.finder, grid: &w.grid, groups: w.groups,
		handovers: &w.handovers, lifecycle: &w.lifecycle, mesh: w.mesh, population: &w.population, router: w.router,
		upgrades: &w.upgrades,
	}
	w.handovers = handovers{
		archive: &w.archive, audiences: &w.audiences, builds: w.builds, clock: &w.clock, crews: &w.crews, events: &w.events,
		faults: w.faults, finder: w.finder, game: w.game, ghosts: &w.ghosts, grid: &w.grid, groups: w.groups, inputs: &w.inputs,
		leavers: &w.leavers, lifecycle: &w.lifecycle, mesh: w.mesh, panics: &w.panics, past: &w.past, population: &w.population,
		recorder: &w.recorder, restorer: &w.restorer, roster: w.roster, router: w.router, saver: w.saver,
		scheduler: &w.scheduler, spaces: &w.spaces, streams: &w.streams, timers: &w.timers,
	}
	w.recorder = recorder{builds: w.builds, clock: &w.clock, game: w.game, grid: &w.grid, population: &w.population}
	w.archive = archive{
		clock: &w.clock, groups: w.groups, mesh: w.mesh, population: &w.population, recorder: &w.recorder, saver: w.saver,
	}
	w.restorer = restorer{
		archive: &w.archive, builds: w.builds, clock: &w.clock, delivery: &w.delivery, faults: w.faults, finder: w.finder,
		groups: w.groups, lifecycle: &w.lifecycle, mesh: w.mesh, recorder: &w.recorder, spaces: &w.spaces,
	}
	w.recovery = recovery{
		builds: w.builds, clock: &w.clock, faults: w.faults, grid: &w.grid, groups: w.groups, mesh: w.mesh,
		restorer: &w.restorer, roster: w.roster, router: w.router, saver: w.saver, spaces: &w.spaces, upgrades: &w.upgrades,
	}
	w.upgrades = upgrades{
		clock: &w.clock, config: &w.config, game: w.game, groups: w.groups, panics: &w.panics, runner: &w.runner, saver: w.saver,
		world: &w.world,
	}
}
