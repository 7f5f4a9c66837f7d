import { DroppedError, ProtocolError } from '../errors.js';
import { NO_BYTES, near, Reader, Writer } from '../wire/bytes.js';
import { explainGoodbye } from '../wire/version.js';
import { type Chunk, Receiver, Sender } from './channel.js';

const HAS_ACK = 1;
const WANTS_ACK = 2;
const HAS_CHUNKS = 4;
const CLOSES = 8;

const MAX_PACKET = 1100;
export const MAX_PAYLOAD = MAX_PACKET - 9;
const MAX_BURST = 8;
// Under the 250 ms that is allowed, since a packet waits for a frame or a timer.
const KEEP_ALIVE_MS = 200;

/** What takes the contents of packets. */
export interface Sink {
  message(data: Uint8Array): void;
  /** Returns whether to accept the packet, which came at the given time. */
  payload(data: Uint8Array, at: number): boolean;
}

/** The packet that ends a connection. A reason that does not fit is cut between letters. */
export function goodbye(reason: string): Uint8Array<ArrayBuffer> {
  const text = new Uint8Array(MAX_PACKET - 1);
  const { written } = new TextEncoder().encodeInto(reason, text);
  return new Writer().u8(CLOSES).bytes(text.subarray(0, written)).finish();
}

/** Packets: their numbers, their acknowledgements and the reliable channel that they carry. */
export class Link {
  /** Smoothed, and 0 until it is measured. */
  roundTripMs = 0;
  /** How many packets have been accepted since the last was sent. */
  owed = 0;

  readonly #sink: Sink;
  readonly #transmit: (packet: Uint8Array<ArrayBuffer>) => void;
  readonly #sender = new Sender();
  readonly #receiver = new Receiver();
  readonly #awaited = new Map<number, { at: number; chunks: Chunk[] }>();
  #next = 0;
  #newest = -1;
  #earlier = 0;
  #sentAt = -Infinity;
  #askedAt = -Infinity;

  constructor(sink: Sink, transmit: (packet: Uint8Array<ArrayBuffer>) => void) {
    this.#sink = sink;
    this.#transmit = transmit;
  }

  write(message: Uint8Array): void {
    this.#sender.write(message);
  }

  /** Throws a DroppedError at a goodbye, and a ProtocolError at damage. */
  receive(packet: Uint8Array, at: number): void {
    if (packet.length > MAX_PACKET) throw new ProtocolError(`a packet of ${packet.length} bytes is too long`);
    const reader = new Reader(packet);
    const flags = reader.u8();
    if (flags === CLOSES) throw new DroppedError(explainGoodbye(reader.restAsString()));
    if (flags & CLOSES) throw new ProtocolError(`a packet has the flags ${flags}`);
    const number = near(reader.u16(), 16, this.#newest);
    if (number < 0 || this.#newest - number > 32 || covers(this.#newest, this.#earlier, number)) return;
    if (flags & HAS_ACK) this.#acknowledged(near(reader.u16(), 16, this.#next), reader.u32(), at);
    if (flags & HAS_CHUNKS) {
      for (let count = (flags >> 4) + 1; count > 0; count--) this.#receiver.add(reader.u16(), reader.blob());
      for (let message = this.#receiver.take(); message; message = this.#receiver.take()) this.#sink.message(message);
    }
    if (reader.left > 0 && !this.#sink.payload(reader.rest(), at)) return;
    this.#accept(number);
    if (flags & WANTS_ACK) this.owed++;
  }

  /** Sends packets if there is cause. The payload is `urgent` if it has news; otherwise it only rides along. */
  flush(now: number, payload = NO_BYTES, urgent = false): void {
    const due = this.#sender.due(now - (this.roundTripMs ? this.roundTripMs * 1.25 + 20 : 200));
    if (!urgent && this.owed === 0 && due.length === 0 && now - this.#sentAt < KEEP_ALIVE_MS) return;
    this.#send(now, payload, due);
    for (let sent = 1; sent < MAX_BURST && due.length > 0; sent++) this.#send(now, NO_BYTES, due);
  }

  #send(now: number, payload: Uint8Array, due: Chunk[]): void {
    let room = MAX_PAYLOAD - payload.length;
    const tooMany = due.findIndex((chunk, i) => {
      room -= chunk.data.length + 4;
      return room < 0 || i === 16;
    });
    const chunks = due.splice(0, tooMany < 0 ? due.length : tooMany);
    // Asking now and then keeps the round trip measured.
    const asks = chunks.length > 0 || now - this.#askedAt >= KEEP_ALIVE_MS;
    const flags = (this.#newest < 0 ? 0 : HAS_ACK) | (asks ? WANTS_ACK : 0) | (chunks.length ? HAS_CHUNKS | ((chunks.length - 1) << 4) : 0);
    const writer = new Writer().u8(flags).u16(this.#next);
    if (flags & HAS_ACK) writer.u16(this.#newest).u32(this.#earlier);
    for (const chunk of chunks) {
      writer.u16(chunk.number).blob(chunk.data);
      chunk.sentAt = now;
    }
    if (asks) {
      this.#awaited.set(this.#next, { at: now, chunks });
      this.#askedAt = now;
    }
    this.#awaited.delete(this.#next++ - 1024);
    this.#sentAt = now;
    this.owed = 0;
    this.#transmit(writer.bytes(payload).finish());
  }

  #acknowledged(newest: number, earlier: number, at: number): void {
    for (const [number, sent] of this.#awaited) {
      if (!covers(newest, earlier, number)) continue;
      this.#awaited.delete(number);
      for (const chunk of sent.chunks) chunk.acknowledged = true;
      const sample = Math.max(0, at - sent.at);
      this.roundTripMs += (sample - this.roundTripMs) / (this.roundTripMs ? 4 : 1);
    }
  }

  #accept(number: number): void {
    const ahead = number - this.#newest;
    if (ahead < 0) {
      this.#earlier |= 1 << (-ahead - 1);
      return;
    }
    // A shift counts modulo 32, so this one is made in two steps.
    this.#earlier = this.#newest < 0 || ahead > 32 ? 0 : ((this.#earlier << 1) | 1) << (ahead - 1);
    this.#newest = number;
  }
}

function covers(newest: number, earlier: number, number: number): boolean {
  const behind = newest - number;
  return behind === 0 || (behind > 0 && behind <= 32 && ((earlier >>> (behind - 1)) & 1) === 1);
}
