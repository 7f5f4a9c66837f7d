import { ProtocolError } from '../errors.js';
import type { Reader } from './bytes.js';

/** Reads bits, lowest first. It takes a byte only when it needs one, so padding is skipped by going back to the Reader. */
export class BitReader {
  readonly #reader: Reader;
  #held = 0;
  #count = 0;

  constructor(reader: Reader) {
    this.#reader = reader;
  }

  /** Whether nothing but padding is left. */
  get done(): boolean {
    return this.#reader.left === 0 && this.#held === 0;
  }

  bits(count: number): number {
    // Shifts work on 32 bits, so a wide number comes in parts.
    if (count > 24) return this.bits(24) + this.bits(count - 24) * 2 ** 24;
    for (; this.#count < count; this.#count += 8) this.#held |= this.#reader.u8() << this.#count;
    const n = this.#held & ((1 << count) - 1);
    this.#held >>>= count;
    this.#count -= count;
    return n;
  }

  /** `U(k)`, an exponential Golomb code. */
  unsigned(k: number): number {
    let width = k;
    while (this.bits(1) === 0) {
      if (++width > 32) throw new ProtocolError('a code is too long');
    }
    return (width < 31 ? 1 << width : 2 ** width) + this.bits(width) - (1 << k);
  }

  /** `S(k)`, the zigzag form of a 32-bit number. */
  signed(k: number): number {
    const n = this.unsigned(k);
    return (n >>> 1) ^ -(n & 1);
  }
}
