import { Emitter } from './emitter.js';
import { asError, RefusedError, report } from './errors.js';
import { encodeInput } from './input/inputs.js';
import type { Predictor } from './input/prediction.js';
import { sight } from './input/sightings.js';
import type { Connection } from './net/connection.js';
import { Dialler, type Welcomed } from './net/dialler.js';
import { joinUrl, openTransport } from './net/join.js';
import { type Lasting, Session } from './session.js';
import type { Aim, Body, Client, ClientEvents, Conditions, ConnectOptions, GameTypes, InputOf, Stats, TransportName } from './types.js';
import { Reader } from './wire/bytes.js';
import { namesOf, readFields, ValueWriter } from './wire/values.js';
import { TICK } from './world/clock.js';
import type { Held } from './world/entity.js';

const IDLE_MS = 250;
/** How long a move to another gateway waits for the results of the commands that were sent before it. */
const MOVE_MS = 5000;

/**
 * Joins the server at `HOST:PORT` or an http(s) URL, and resolves at its welcome.
 *
 * No entity enters and no listener runs before the first `update`, so there is time to add listeners.
 */
export async function connect<G extends GameTypes = GameTypes>(address: string, options: ConnectOptions = {}): Promise<Client<G>> {
  const url = joinUrl(address);
  const settled = { ...options };
  const dialler = new Dialler((signal, gateway, resume) => openTransport(gateway ? joinUrl(gateway) : url, { ...settled, resume }, signal));
  const first = await dialler.connect(options.signal);
  // If WebTransport did not work, each reconnection would only wait for it again.
  if (first.connection.transport.name === 'websocket') settled.transport = 'websocket';
  // Values are checked against the server's schema. That `G` matches it is the caller's promise.
  return new GameClient(dialler, first) as Client as unknown as Client<G>;
}

/** A client's life across its connections. `Client` documents it. */
export class GameClient implements Client {
  readonly entities = new Map<bigint, Held>();
  readonly stats: Stats;
  readonly conditions: Conditions;
  state: Client['state'] = 'connected';

  readonly #events = new Emitter<ClientEvents>();
  readonly #closing = new AbortController();
  readonly #dialler: Dialler;
  readonly #lasting: Lasting;
  #session: Session;
  /** A new connection, which waits for a frame to replace the old. */
  #next: Welcomed | undefined;
  /** Commands that wait for a move to end. Each is told whether the session has lasted. */
  #held: ((resumed: boolean) => void)[] = [];
  #error: Error | undefined;
  #updatedAt: number | undefined;
  #now = 0;
  #busy = false;

  constructor(dialler: Dialler, first: Welcomed, clock?: () => number) {
    this.#dialler = dialler;
    this.stats = dialler.stats;
    this.conditions = dialler.conditions;
    this.#lasting = { entities: this.entities, events: this.#events, stats: this.stats, standing: undefined, predictor: undefined, clock };
    this.#session = new Session(first, this.#lasting);
    this.#watch(first.connection);
    globalThis.addEventListener?.('pagehide', () => this.close(), { signal: this.#closing.signal });
  }

  get id(): bigint {
    return this.#session.welcome.client;
  }

  get avatar(): Held | undefined {
    return this.#session.world.avatar;
  }

  get tickRate(): number {
    return this.#session.welcome.tickRate;
  }

  get tick(): number {
    return this.#session.tick;
  }

  get drawnTick(): number {
    return this.#session.world.clock / TICK;
  }

  get transport(): TransportName {
    return this.#session.connection.transport.name;
  }

  get waitingActions(): number {
    return this.state === 'connected' ? this.#session.inputs.waiting : 0;
  }

  timeOf(tick: number): Date {
    return this.#session.timeOf(tick);
  }

  shared(name: string): unknown {
    return this.#session.welcome.data.get(name);
  }

  on<Name extends keyof ClientEvents>(name: Name, listener: (...args: ClientEvents[Name]) => void): () => void {
    return this.#events.on(name, listener);
  }

  update(nowMs = performance.now()): void {
    const now = performance.now();
    this.#updatedAt = now;
    // Packets are stamped by performance.now(), so a time on any other scale would misplace the clock.
    this.#frame(Math.abs(nowMs - now) < IDLE_MS ? nowMs : now);
  }

  setInput(name: string | null, value?: unknown): void {
    this.#lasting.standing = name === null ? undefined : encodeInput(this.#session.welcome, name, value, false);
  }

  act(name: string, value: unknown, aim?: Aim): boolean {
    const { welcome, world, inputs } = this.#session;
    const encoded = encodeInput(welcome, name, value, true);
    if (this.state !== 'connected') return false;
    const sightings = aim ? sight(this.entities, world.avatar, aim, world.clock) : [];
    return inputs.act({ ...encoded, view: world.clock, sightings });
  }

  async command(target: bigint, name: string, value: unknown): Promise<unknown> {
    if (this.state !== 'closed' && this.#session.askedToMoveAt !== undefined) {
      return new Promise((resolve, reject) => {
        this.#held.push((resumed) =>
          resumed ? resolve(this.command(target, name, value)) : reject(new RefusedError('the session has ended')),
        );
      });
    }
    if (this.state !== 'connected') throw new RefusedError(`the client is ${this.state}`);
    return this.#session.commands.send(target, name, value);
  }

  sessionCommand(name: string, value: unknown): Promise<unknown> {
    return this.command(0n, name, value);
  }

  predict<Fields>(names: readonly string[], step: (body: Body, fields: Fields, input: InputOf, delta: number) => void): Fields {
    const known = [...(this.avatar?.schema.fields ?? []), ...this.#session.welcome.kinds.flatMap((kind) => kind.fields)];
    const chosen = names.map((name) => {
      const field = known.find((other) => namesOf(other).includes(name));
      if (!field) throw new TypeError(`no kind has a field ${name} to predict`);
      return field;
    });
    // Until there is an avatar, each is its type's zero.
    const zeros = new ValueWriter().value({ sort: 'struct', fields: chosen }, undefined, '').finish();
    const fields = readFields(new Reader(zeros), chosen);
    this.#lasting.predictor = { names: [...names], fields, step: step as Predictor['step'] };
    return fields as Fields;
  }

  drop(): void {
    this.#session.connection.fail(new Error('the connection was dropped'));
    if (this.#updatedAt !== undefined && !this.#busy) this.#exclusively(() => this.#noticeEnding());
  }

  close(): void {
    // A command that was just given still has its chance.
    this.#session.connection.link.flush(performance.now());
    this.#finish(undefined);
  }

  #watch(connection: Connection): void {
    connection.onWake = () => {
      const now = performance.now();
      if (this.#updatedAt !== undefined && (now - this.#updatedAt >= IDLE_MS || connection.crowded || connection.ending)) this.#frame(now);
    };
  }

  #frame(now: number): void {
    if (this.#busy) return;
    this.#now = Math.max(this.#now, now);
    this.#exclusively(() => {
      if (this.#next) this.#adopt(this.#next);
      if (this.state === 'connected') this.#session.frame(this.#now);
      this.#noticeEnding();
    });
  }

  /** Runs work that calls listeners. They may call back in, and `close` must still be the last that they hear. */
  #exclusively(work?: () => void): void {
    this.#busy = true;
    try {
      work?.();
    } catch (error) {
      this.#finish(asError(error));
    }
    if (this.state === 'closed') {
      this.#events.emit('close', this.#error);
      this.#events.clear();
    }
    this.#busy = false;
  }

  #noticeEnding(): void {
    const { connection, welcome, commands, gateways, askedToMoveAt } = this.#session;
    if (askedToMoveAt !== undefined && (commands.waiting === 0 || performance.now() - askedToMoveAt > MOVE_MS)) {
      connection.fail(new Error('the gateway is closing'));
    }
    if (!connection.ending || this.state !== 'connected') return;
    if (!connection.ending.failed || welcome.resumeMs === 0) {
      this.#finish(connection.ending.error);
      return;
    }
    this.state = 'reconnecting';
    commands.abandon('the connection was lost');
    this.#dialler.resume(welcome, gateways, this.#closing.signal).then(
      (next) => {
        if (this.state === 'closed') return next.connection.close();
        this.#next = next;
        this.#watch(next.connection);
      },
      (error: unknown) => this.#finish(asError(error)),
    );
    this.#events.emit('lost');
  }

  #adopt(next: Welcomed): void {
    this.#session.world.clear();
    if (this.state === 'closed') return;
    this.#next = undefined;
    this.#session = new Session(next, this.#lasting);
    this.state = 'connected';
    this.stats.reconnects++;
    const standing = this.#lasting.standing?.read;
    this.#lasting.standing = undefined;
    try {
      // This may be another server, with another schema.
      if (standing) this.setInput(standing.name, standing.value);
    } catch (error) {
      report(error);
    }
    for (const release of this.#held.splice(0)) release(next.welcome.resumed);
    this.#events.emit('reconnect', next.welcome.resumed);
  }

  #finish(error: Error | undefined): void {
    if (this.state === 'closed') return;
    this.state = 'closed';
    this.#error = error;
    this.#closing.abort();
    this.#session.connection.close(error);
    this.#session.commands.abandon('the client closed');
    for (const release of this.#held.splice(0)) release(false);
    this.#next?.connection.close(error);
    this.#next = undefined;
    if (this.#updatedAt !== undefined && !this.#busy) this.#exclusively();
  }
}
