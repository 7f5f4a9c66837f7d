import { asError, DroppedError, ProtocolError } from '../errors.js';
import type { Conditions, Stats } from '../types.js';
import type { Welcome } from '../wire/welcome.js';
import { Connection, type Shared } from './connection.js';
import { within } from './join.js';
import { abortable, type Transport } from './transport.js';

const CONNECT_MS = 10_000;
const RETRY_MS = 5000;

/** A connection that has had its welcome. */
export interface Welcomed {
  connection: Connection;
  welcome: Welcome;
}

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
  readonly #open: (signal: AbortSignal) => Promise<Transport>;

  constructor(open: (signal: AbortSignal) => Promise<Transport>) {
    this.#open = open;
  }

  connect(signal?: AbortSignal): Promise<Welcomed> {
    return within(CONNECT_MS, signal, (signal) => this.#dial('', signal));
  }

  /** Keeps trying for as long as the server keeps the session. */
  async resume({ resume, resumeMs }: Welcome, signal: AbortSignal): Promise<Welcomed> {
    const deadline = performance.now() + resumeMs;
    for (let pause = 250; ; pause = Math.min(2 * pause, 2000)) {
      try {
        return await within(RETRY_MS, signal, (signal) => this.#dial(resume, signal));
      } catch (cause) {
        if (cause instanceof DroppedError || cause instanceof ProtocolError) throw cause;
        if (performance.now() >= deadline) throw new Error(`cannot reconnect: ${asError(cause).message}`, { cause });
      }
      await sleep(pause, signal);
    }
  }

  async #dial(resume: string, signal: AbortSignal): Promise<Welcomed> {
    const connection = new Connection(await this.#open(signal), resume, this);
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
