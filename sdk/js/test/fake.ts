import { GameClient } from '../src/client.js';
import { Dialler } from '../src/net/dialler.js';
import { Link } from '../src/net/link.js';
import type { Transport } from '../src/net/transport.js';
import { Reader, utf8, Writer } from '../src/wire/bytes.js';
import { VERSION } from '../src/wire/version.js';

export const fromHex = (hex: string): Uint8Array => new Uint8Array(Buffer.from(hex, 'hex'));
export const toHex = (bytes: Uint8Array): string => Buffer.from(bytes).toString('hex');
export const turn = (): Promise<void> => new Promise((resolve) => setImmediate(resolve));

/** Waits for a condition, updating the clients meanwhile. The limit only stops a failing test from hanging. */
export async function until(what: string, condition: () => unknown, ...clients: { update(): void }[]): Promise<void> {
  for (const deadline = performance.now() + 60_000; ; await new Promise((resolve) => setTimeout(resolve, 8))) {
    for (const client of clients) client.update();
    if (condition()) return;
    if (performance.now() > deadline) throw new Error(`gave up waiting until ${what}`);
  }
}

const float = { sort: 'float', bits: 32 };
const schema = {
  kinds: [
    {
      name: 'Player',
      step: 0.01,
      rotation: 'yaw',
      fields: [{ name: 'Fuel', type: float }],
      streams: [{ name: 'Abilities' }],
      shape: { Half: { Z: 0.25 }, Centre: { Y: 1 }, Radius: 0.5 },
    },
  ],
  inputs: [
    { name: 'Steer', type: { sort: 'struct', fields: [{ name: 'X', type: float }] } },
    { name: 'Jump', type: { sort: 'struct' }, action: true },
  ],
  commands: [{ name: 'Roll', type: { sort: 'struct' }, reply: { sort: 'bool' } }],
  events: [{ name: 'Bell', type: { sort: 'string' } }],
};

/** The server's end of one connection, which says only what a test tells it to. */
export class FakeServer implements Transport {
  readonly name = 'websocket';
  onPacket?: (packet: Uint8Array) => void;
  onEnd?: () => void;
  readonly sent: Uint8Array[] = [];
  readonly messages: Uint8Array[] = [];
  readonly link = new Link({ message: (data) => void this.messages.push(data), payload: () => true }, (packet) => this.onPacket?.(packet));

  send(packet: Uint8Array): void {
    this.sent.push(packet);
    if (packet[0] !== 8) this.link.receive(packet, performance.now());
  }

  close(): void {}

  say(...messages: Writer[]): void {
    for (const message of messages) this.link.write(message.finish());
    this.link.flush(performance.now());
  }

  welcome(extra: object = {}): void {
    const welcome = {
      version: VERSION,
      client: '7',
      tick: 100,
      tick_rate: 60,
      interpolation_ticks: 3,
      timeout_ms: 600_000,
      schema,
      ...extra,
    };
    this.say(message(1).bytes(utf8(JSON.stringify(welcome))));
  }

  /** The `resume` of the client's Hello. */
  get resume(): string {
    return new Reader(this.messages[0]?.subarray(3) ?? new Uint8Array(1)).string();
  }
}

export const message = (type: number): Writer => new Writer().u8(type);

/** The code of a pose at the origin: the parts that say "jumped", two zeros of 13 bits, and the jumps. */
function origin(jumps: number): Uint8Array {
  const bits = 0b10000n | (1n << 5n) | (1n << 18n) | (BigInt(jumps) << 31n);
  return Uint8Array.from({ length: 5 }, (_, i) => Number((bits >> BigInt(8 * i)) & 255n));
}

/** A Player at the origin, with 1 of fuel. */
export function enter(slot: number, id: bigint, mount?: bigint): Writer {
  const start = message(4)
    .uvarint(slot)
    .id(id)
    .uvarint(0)
    .u8(mount ? 3 : 1)
    .blob(utf8(''))
    .uvarint(1)
    .uvarint(0)
    .blob(origin(0));
  return (mount ? start.id(mount) : start).float(1, 32);
}

/** A Space message, a tick later, that puts an entity at the origin of a frame. */
export function seat(slot: number, frame: number, mount?: bigint): Writer[] {
  const start = message(8)
    .uvarint(slot)
    .blob(utf8(''))
    .uvarint(0)
    .blob(origin(frame << 5));
  return [message(2).uvarint(1), mount ? start.id(mount) : start];
}

/** A client, and the servers of its connections: the first has welcomed it, and the list grows as it reconnects. */
export async function fakeClient(welcome: object = {}): Promise<{ client: GameClient; server: FakeServer; servers: FakeServer[] }> {
  const server = new FakeServer();
  const servers: FakeServer[] = [];
  const dialler = new Dialler(async () => {
    const next = servers.length ? new FakeServer() : server;
    servers.push(next);
    return next;
  });
  const connecting = dialler.connect();
  await turn();
  server.welcome(welcome);
  return { client: new GameClient(dialler, await connecting), server, servers };
}
