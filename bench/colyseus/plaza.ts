// The plaza on @colyseus/schema with a view for each client, without sockets: node build/plaza.js PLAYERS
import { Decoder, Encoder, StateView, schema, t } from '@colyseus/schema';
import { Grid, Runner, seeded } from './scene.js';

const players = Number(process.argv[2]);
if (!Number.isInteger(players) || players < 2) {
  console.error('usage: node build/plaza.js PLAYERS');
  process.exit(2);
}
const rate = 30;
const warmUp = 2 * rate;
const ticks = 5 * rate;

// Every view of a patch is appended to one buffer. At this size nothing is encoded twice.
Encoder.BUFFER_SIZE = 64 * 1024 + players * players * 32;

// Whole centimetres are the smallest form that its types offer.
const Body = schema({ x: t.int16(), z: t.int16(), yaw: t.uint16() }, 'Body');
const State = schema({ bodies: t.map(Body).view() }, 'State');
const state = new State();
const encoder = new Encoder(state);

type Pose = [key: string, x: number, z: number, yaw: number];
type Frame = { bytes: Uint8Array; want?: Pose[] };

class Player extends Runner {
  readonly body = new Body();
  readonly view = new StateView();
  readonly held: Player[] = [];
  readonly holds = new Uint8Array(players);
  /** Two players keep their frames, which are decoded after the clock stops. */
  frames?: Frame[];

  publish(): void {
    this.body.x = Math.round(this.x * 100);
    this.body.z = Math.round(this.z * 100);
    this.body.yaw = Math.round((this.yaw / (2 * Math.PI)) * 65536) & 65535;
  }

  look(grid: Grid<Player>): void {
    let kept = 0;
    for (const other of this.held) {
      if (this.sees(other)) {
        this.held[kept++] = other;
      } else {
        this.holds[other.number] = 0;
        this.view.remove(other.body);
      }
    }
    this.held.length = kept;
    for (const cell of grid.around(this)) {
      for (const other of cell) {
        if (!this.holds[other.number] && this.sees(other)) {
          this.holds[other.number] = 1;
          this.held.push(other);
          this.view.add(other.body);
        }
      }
    }
  }
}

const random = seeded(1);
const all = Array.from({ length: players }, (_, number) => new Player(number, random));
const grid = new Grid<Player>();
let bytes = 0;
let pairs = 0;

function tick(now: number): void {
  for (const player of all) {
    player.run(1 / rate);
    player.publish();
  }
  // Each client looks again four times a second.
  grid.fill(all);
  for (const player of all) {
    if (((now + player.number) * 4) % rate < 4) player.look(grid);
  }
  // These are the calls of Colyseus's own serialiser. Byte 0 is its protocol code.
  const at = { offset: 1 };
  encoder.encode(at);
  const shared = at.offset;
  for (const player of all) {
    const frame = encoder.encodeView(player.view, shared, at);
    bytes += frame.length;
    pairs += player.held.length;
    player.frames?.push({
      bytes: frame.slice(),
      want: now % 10 ? undefined : player.held.map(({ number, body }): Pose => [String(number), body.x, body.z, body.yaw]),
    });
  }
  encoder.discardChanges();
}

function check(frames: Frame[]): void {
  const seen = new State();
  const decoder = new Decoder(seen);
  for (const { bytes, want } of frames) {
    decoder.decode(bytes, { offset: 1 });
    if (want && seen.bodies.size !== want.length)
      throw new Error(`a client has ${seen.bodies.size} bodies, and should have ${want.length}`);
    for (const [key, x, z, yaw] of want ?? []) {
      const body = seen.bodies.get(key);
      if (body?.x !== x || body.z !== z || body.yaw !== yaw) throw new Error(`a client has body ${key} wrong`);
    }
  }
}

for (const player of all) {
  player.publish();
  state.bodies.set(String(player.number), player.body);
}
encoder.discardChanges();
const whole = encoder.encodeAll({ offset: 1 }).slice();
grid.fill(all);
for (const player of all) {
  if (player.number === 0 || player.number === players - 1) player.frames = [{ bytes: whole }];
  player.look(grid);
}

for (let now = 0; now < warmUp; now++) tick(now);
bytes = pairs = 0;
const before = process.cpuUsage();
for (let now = warmUp; now < warmUp + ticks; now++) tick(now);
const { user, system } = process.cpuUsage(before);
for (const player of all) check(player.frames ?? []);

console.log(
  JSON.stringify({
    cpu_ms_per_tick: (user + system) / 1000 / ticks,
    ns_per_pair: ((user + system) * 1000) / pairs,
    kbit_per_client: (bytes * 8) / 1000 / players / (ticks / rate),
    mean_in_view: pairs / ticks / players,
  }),
);
