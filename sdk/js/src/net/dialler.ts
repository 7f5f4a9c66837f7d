import { asError, ProtocolError } from '../errors.js';
import type { Conditions, Stats } from '../types.js';
import type { Welcome } from '../wire/welcome.js';
import { Connection, type Shared } from './connection.js';
import { LoginRefused, within } from './join.js';
import { abortable, type Transport } from './transport.js';

const CONNECT_MS = 10_000;
const RETRY_MS = 5000;

/** A connection that has had its welcome. */
export interface Welcomed {
  connection: Connection;
  welcome: Welcome;
}

/** Opens a transport to a gateway, or with none, to the address that the client was given. */
type Open = (signal: AbortSignal, gateway: string | undefined, resume: string) => Promise<Transport>;

/** Makes a client's connections: the first, and those that resume it. */
export class Dialler implements Shared {
  readonly conditions: Conditions = { delayMs: 0, loss: 0 };
  readonly stats: Stats = {
    bytesIn: 0,
    bytesOut: 0,
    packetsIn: 0,
    packetsOut: 0,
    updates: 0,
    corrections: 0,
    reconnects: 0,
    roundTripMs: 0,
    delayMs: 0,
  };
  readonly #open: Open;

  constructor(open: Open) {
    this.#open = open;
  }

  connect(signal?: AbortSignal): Promise<Welcomed> {
    return within(CONNECT_MS, signal, (signal) => this.#dial('', signal));
  }

  /** Keeps trying for as long as the server keeps the session. */
  async resume({ resume, resumeMs }: Welcome, gateways: readonly string[], signal: AbortSignal): Promise<Welcomed> {
    const deadline = performance.now() + resumeMs;
    // The first address comes second, since it may be a balancer's, or the one that has failed.
    const places = [...gateways.slice(0, 1), undefined, ...gateways.slice(1)];
    for (let pause = 250, attempt = 0; ; pause = Math.min(2 * pause, 2000), attempt++) {
      try {
        return await within(RETRY_MS, signal, (signal) => this.#dial(resume, signal, places[attempt % places.length]));
      } catch (cause) {
        if (cause instanceof ProtocolError || cause instanceof LoginRefused) throw cause;
        if (performance.now() >= deadline) throw new Error(`cannot reconnect: ${asError(cause).message}`, { cause });
      }
      await sleep(pause, signal);
    }
  }

  async #dial(resume: string, signal: AbortSignal, gateway?: string): Promise<Welcomed> {
    const connection = new Connection(await this.#open(signal, gateway, resume), resume, this);
    try {
      return { connection, welcome: await abortable(connection.welcomed, signal) };
    } catch (error) {
      // A goodbye would end the session that the next try is to resume.
      if (resume) connection.fail(asError(error));
      else connection.close();
      throw error;
    }
  }
}

function sleep(ms: number, signal: AbortSignal): Promise<void> {
  let timer: ReturnType<typeof setTimeout>;
  const slept = new Promise<void>((resolve) => {
    timer = setTimeout(resolve, ms);
  });
  return abortable(slept, signal).finally(() => clearTimeout(timer));
}
