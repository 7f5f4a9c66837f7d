import { asError, DroppedError } from '../errors.js';
import type { Conditions, Stats } from '../types.js';
import { Reader, utf8, Writer } from '../wire/bytes.js';
import { VERSION } from '../wire/version.js';
import { readWelcome, type Welcome } from '../wire/welcome.js';
import { goodbye, Link, type Sink } from './link.js';
import type { Transport } from './transport.js';

const HELLO = 1;
const SILENCE_MS = 2000;
const TIMER_MS = 50;
const MAX_INBOX = 512;
const MAX_BACKLOG_BYTES = 4 * 2 ** 20;
// An acknowledgement covers 33 packets, so a long read must stop to send some.
const MAX_OWED = 24;

/** What outlasts each connection of a client. */
export interface Shared {
  readonly conditions: Conditions;
  readonly stats: Stats;
}

export interface Ending {
  error: Error | undefined;
  /** It only failed, so the session may be resumed. */
  failed: boolean;
}

/**
 * One connection, from its Hello to its end.
 *
 * Until it is attached to a sink it keeps itself alive, and holds back all that follows the welcome. From then on,
 * packets wait for `read`.
 */
export class Connection {
  readonly transport: Transport;
  readonly link: Link;
  readonly welcomed: Promise<Welcome>;
  welcome: Welcome | undefined;
  welcomedAt = 0;
  ending: Ending | undefined;
  /** Called at each packet and on a timer, so that the owner can tell when frames have stopped. */
  onWake: (() => void) | undefined;

  readonly #shared: Shared;
  readonly #timer = setInterval(() => this.#wake(), TIMER_MS);
  /** An arrival with no packet is the transport's end, which must not overtake a goodbye. */
  readonly #inbox: { packet: Uint8Array | undefined; at: number }[] = [];
  #backlog: ((sink: Sink) => void)[] = [];
  #backlogBytes = 0;
  #sink: Sink | undefined;
  #silentMs = 0;
  #readAt = performance.now();
  #resolve: (welcome: Welcome) => void = () => {};
  #reject: (error: unknown) => void = () => {};

  constructor(transport: Transport, resume: string, shared: Shared) {
    this.transport = transport;
    this.#shared = shared;
    this.welcomed = new Promise((resolve, reject) => {
      this.#resolve = resolve;
      this.#reject = reject;
    });
    const sink: Sink = { message: (data) => this.#message(data), payload: (data, at) => this.#payload(data, at) };
    this.link = new Link(sink, (packet) => this.#transmit(packet));
    transport.onPacket = (packet) => this.#degrade(() => this.#arrive(packet), true);
    transport.onEnd = () => this.#degrade(() => this.#arrive(undefined), false);
    this.link.write(new Writer().u8(HELLO).uvarint(VERSION).uvarint(VERSION).blob(utf8(resume)).finish());
    this.link.flush(performance.now());
  }

  /** So many packets are waiting that they should be read without waiting for a frame. */
  get crowded(): boolean {
    return this.#inbox.length >= MAX_INBOX;
  }

  /** What was held back goes to the sink at the next `read`. */
  attach(sink: Sink): void {
    this.#sink = sink;
  }

  /** Reads the packets that have come. It never throws, but may set `ending`. */
  read(): void {
    const now = performance.now();
    // While this end was frozen it could not hear, so that is not the server's silence.
    this.#silentMs += Math.min(now - this.#readAt, 1000);
    this.#readAt = now;
    try {
      if (this.#sink) for (const replay of this.#backlog.splice(0)) replay(this.#sink);
      for (const { packet, at } of this.#inbox.splice(0)) {
        if (this.ending) return;
        if (packet) this.link.receive(packet, at);
        else this.fail(new Error('the connection was lost'));
        this.#silentMs = 0;
        if (this.link.owed >= MAX_OWED) this.link.flush(now);
      }
    } catch (error) {
      if (error instanceof DroppedError) this.#end({ error, failed: false });
      else this.close(asError(error));
    }
    const { welcome } = this;
    if (welcome && this.#silentMs > Math.min(welcome.timeoutMs, welcome.resumeMs > 0 ? SILENCE_MS : Infinity)) {
      this.fail(new Error('the server has gone silent'));
    }
  }

  /** Says goodbye, which ends the session. */
  close(error?: Error): void {
    if (this.ending) return;
    const packet = goodbye(error?.message ?? 'the client left');
    for (let i = 0; i < 3; i++) this.transport.send(packet);
    this.#end({ error, failed: false });
  }

  /** Abandons the transport with no goodbye. */
  fail(error: Error): void {
    this.#backlog = [];
    this.#end({ error, failed: true });
  }

  #end(ending: Ending): void {
    if (this.ending) return;
    this.ending = ending;
    clearInterval(this.#timer);
    this.transport.close();
    this.#reject(ending.error);
  }

  #degrade(deliver: () => void, mayLose: boolean): void {
    const { delayMs, loss } = this.#shared.conditions;
    if (mayLose && loss > 0 && Math.random() < loss) return;
    if (delayMs > 0) setTimeout(deliver, delayMs);
    else deliver();
  }

  #transmit(packet: Uint8Array<ArrayBuffer>): void {
    if (this.ending) return;
    this.#shared.stats.packetsOut++;
    this.#shared.stats.bytesOut += packet.length;
    this.#degrade(() => this.ending || this.transport.send(packet), true);
  }

  #arrive(packet: Uint8Array | undefined): void {
    if (this.ending) return;
    if (packet) {
      this.#shared.stats.packetsIn++;
      this.#shared.stats.bytesIn += packet.length;
    }
    this.#inbox.push({ packet, at: performance.now() });
    this.#wake();
  }

  #wake(): void {
    if (!this.#sink) {
      this.read();
      this.link.flush(performance.now());
    }
    this.onWake?.();
  }

  #message(data: Uint8Array): void {
    if (!this.welcome) {
      this.welcome = readWelcome(new Reader(data));
      this.welcomedAt = performance.now();
      this.#resolve(this.welcome);
    } else if (this.#sink) this.#sink.message(data);
    else this.#holdBack(data, (sink) => sink.message(data));
  }

  #payload(data: Uint8Array, at: number): boolean {
    if (this.#sink) return this.#sink.payload(data, at);
    if (this.welcome) this.#holdBack(data, (sink) => sink.payload(data, at));
    return true;
  }

  #holdBack(data: Uint8Array, replay: (sink: Sink) => void): void {
    this.#backlog.push(replay);
    this.#backlogBytes += data.length + 128;
    // Resuming starts from the present, so nothing need be kept for it.
    if (this.#backlogBytes > MAX_BACKLOG_BYTES) this.fail(new Error('update was not called for too long'));
  }
}
