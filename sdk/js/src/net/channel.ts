import { ProtocolError } from '../errors.js';
import { near, Reader, Writer } from '../wire/bytes.js';

const WINDOW = 256;
const CHUNK_BYTES = 1000;
const MAX_MESSAGE = 2 ** 20;

export interface Chunk {
  readonly number: number;
  readonly data: Uint8Array;
  sentAt: number;
  acknowledged: boolean;
}

/** The sending half of the reliable channel. */
export class Sender {
  #uncut = new Writer();
  #next = 0;
  readonly #chunks: Chunk[] = [];

  write(message: Uint8Array): void {
    this.#uncut.blob(message);
  }

  /** The chunks that may go now: those never sent, or last sent before the given time. */
  due(before: number): Chunk[] {
    if (this.#uncut.length > 0) {
      const data = this.#uncut.finish();
      this.#uncut = new Writer();
      for (let at = 0; at < data.length; at += CHUNK_BYTES) {
        this.#chunks.push({ number: this.#next++, data: data.subarray(at, at + CHUNK_BYTES), sentAt: -Infinity, acknowledged: false });
      }
    }
    while (this.#chunks[0]?.acknowledged) this.#chunks.shift();
    return this.#chunks.slice(0, WINDOW).filter((chunk) => !chunk.acknowledged && chunk.sentAt < before);
  }
}

/** The receiving half of the reliable channel. */
export class Receiver {
  #next = 0;
  readonly #early = new Map<number, Uint8Array>();
  #buffer = new Uint8Array(4096);
  #start = 0;
  #end = 0;

  add(low: number, data: Uint8Array): void {
    const number = near(low, 16, this.#next);
    if (number < this.#next) return;
    if (number >= this.#next + WINDOW) throw new ProtocolError('a chunk is too far ahead');
    this.#early.set(number, data);
    for (let chunk = this.#early.get(this.#next); chunk; chunk = this.#early.get(this.#next)) {
      this.#early.delete(this.#next++);
      this.#append(chunk);
    }
  }

  /** The next message, if it is whole. Its memory is never written again, so it may be kept. */
  take(): Uint8Array | undefined {
    const unread = this.#buffer.subarray(this.#start, this.#end);
    if (unread.length < 10 && unread.every((byte) => byte > 127)) return undefined;
    const reader = new Reader(unread);
    const length = reader.uvarint();
    if (length > MAX_MESSAGE) throw new ProtocolError(`a message of ${length} bytes is too long`);
    if (length > reader.left) return undefined;
    const message = reader.bytes(length);
    this.#start = this.#end - reader.left;
    return message;
  }

  #append(chunk: Uint8Array): void {
    if (this.#end + chunk.length > this.#buffer.length) {
      const unread = this.#buffer.subarray(this.#start, this.#end);
      this.#buffer = new Uint8Array(Math.max(4096, 2 * (unread.length + chunk.length)));
      this.#buffer.set(unread);
      this.#start = 0;
      this.#end = unread.length;
    }
    this.#buffer.set(chunk, this.#end);
    this.#end += chunk.length;
  }
}
