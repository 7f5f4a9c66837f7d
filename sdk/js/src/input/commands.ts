import { RefusedError, UnknownOutcomeError } from '../errors.js';
import { type Reader, Writer } from '../wire/bytes.js';
import { encodeMessage, readValue } from '../wire/values.js';
import type { Message } from '../wire/welcome.js';

const COMMAND = 2;
const MAX_BYTES = 16 * 1024;
const RAN = 0;
const REFUSED = 1;

interface Awaited {
  command: Message;
  resolve(reply: unknown): void;
  reject(error: Error): void;
}

/** The commands of one connection that await their results. */
export class Commands {
  readonly #schema: readonly Message[];
  readonly #write: (message: Uint8Array) => void;
  readonly #awaited = new Map<number, Awaited>();
  #next = 0;

  constructor(schema: readonly Message[], write: (message: Uint8Array) => void) {
    this.#schema = schema;
    this.#write = write;
  }

  get waiting(): number {
    return this.#awaited.size;
  }

  send(target: bigint, name: string, value: unknown): Promise<unknown> {
    if (typeof target !== 'bigint' || target !== BigInt.asUintN(64, target))
      throw new TypeError(`the target of ${name} must be an entity's id`);
    const [command, bytes] = encodeMessage(this.#schema, name, value, MAX_BYTES);
    this.#write(new Writer().u8(COMMAND).id(target).bytes(bytes).finish());
    return new Promise((resolve, reject) => this.#awaited.set(this.#next++, { command, resolve, reject }));
  }

  /** Reads a Result. */
  settle(reader: Reader): void {
    const number = reader.uvarint();
    const outcome = reader.u8();
    const awaited = this.#awaited.get(number);
    if (!awaited) return;
    const { reply } = awaited.command;
    if (outcome === RAN) awaited.resolve(reply ? readValue(reader, reply) : undefined);
    else awaited.reject(new (outcome === REFUSED ? RefusedError : UnknownOutcomeError)(reader.restAsString()));
    this.#awaited.delete(number);
  }

  abandon(reason: string): void {
    for (const { reject } of this.#awaited.values()) reject(new UnknownOutcomeError(reason));
    this.#awaited.clear();
  }
}
