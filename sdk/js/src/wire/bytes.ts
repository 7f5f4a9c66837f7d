import { ProtocolError } from '../errors.js';

/** A whole number, which is a bigint only if it is not a safe integer. */
export type Integer = number | bigint;

export const NO_BYTES: Uint8Array = new Uint8Array(0);

const encoder = new TextEncoder();
const decoder = new TextDecoder('utf-8', { ignoreBOM: true });
const scratch = new DataView(new ArrayBuffer(8));
const scratchBytes = new Uint8Array(scratch.buffer);

export const utf8 = (text: string): Uint8Array => encoder.encode(text);
export const fromUtf8 = (bytes: Uint8Array): string => decoder.decode(bytes);

export function compact(n: Integer): Integer {
  return Number.isSafeInteger(Number(n)) ? Number(n) : n;
}

/** The low bits of `n`, as two's complement. */
export function signed(n: number, bits: number): number {
  return (n << (32 - bits)) >> (32 - bits);
}

/** The number nearest to `known` that has these low bits. */
export function near(low: number, bits: number, known: number): number {
  return known + signed(low - known, bits);
}

export function compareBytes(a: Uint8Array, b: Uint8Array): number {
  const at = a.findIndex((byte, i) => byte !== b[i]);
  return at < 0 ? a.length - b.length : (a[at] ?? 0) - (b[at] ?? -1);
}

/** Reads the protocol's notation, and throws a ProtocolError at anything amiss. */
export class Reader {
  readonly #data: Uint8Array;
  #at = 0;

  constructor(data: Uint8Array) {
    this.#data = data;
  }

  get left(): number {
    return this.#data.length - this.#at;
  }

  u8(): number {
    const byte = this.#data[this.#at];
    if (byte === undefined) throw new ProtocolError('the data ends too soon');
    this.#at++;
    return byte;
  }

  u16(): number {
    return this.u8() | (this.u8() << 8);
  }

  u32(): number {
    return this.u16() + this.u16() * 0x10000;
  }

  bool(): boolean {
    const byte = this.u8();
    if (byte > 1) throw new ProtocolError(`${byte} is not a bool`);
    return byte === 1;
  }

  float(bits: number): number {
    scratchBytes.set(this.bytes(bits / 8));
    return bits === 32 ? scratch.getFloat32(0, true) : scratch.getFloat64(0, true);
  }

  uvarint(): number {
    for (let n = 0, weight = 1; weight <= 2 ** 63; weight *= 128) {
      const byte = this.u8();
      n += (byte & 127) * weight;
      if (n > Number.MAX_SAFE_INTEGER) break;
      if (byte < 128) return n;
    }
    throw new ProtocolError('a number is too large');
  }

  varint(): number {
    const n = this.uvarint();
    return n % 2 ? -(n + 1) / 2 : n / 2;
  }

  uvarint64(): bigint {
    for (let n = 0n, shift = 0n; shift < 64n; shift += 7n) {
      const byte = this.u8();
      n |= BigInt(byte & 127) << shift;
      if (n >> 64n) break;
      if (byte < 128) return n;
    }
    throw new ProtocolError('a number has more than 64 bits');
  }

  varint64(): bigint {
    const n = this.uvarint64();
    return (n >> 1n) ^ -(n & 1n);
  }

  id(): bigint {
    return (this.uvarint64() << 40n) + this.uvarint64();
  }

  /** The result shares the data's memory, as do those of `blob` and `rest`. */
  bytes(count: number): Uint8Array {
    if (count > this.left) throw new ProtocolError('the data ends too soon');
    this.#at += count;
    return this.#data.subarray(this.#at - count, this.#at);
  }

  blob(): Uint8Array {
    return this.bytes(this.uvarint());
  }

  rest(): Uint8Array {
    return this.bytes(this.left);
  }

  string(): string {
    return fromUtf8(this.blob());
  }

  restAsString(): string {
    return fromUtf8(this.rest());
  }

  /** Reads an index, and gives that item. */
  oneOf<T>(items: readonly T[], what: string): T {
    return itemAt(items, this.uvarint(), what);
  }
}

export function itemAt<T>(items: readonly T[], index: number, what: string): T {
  const item = items[index];
  if (item === undefined) throw new ProtocolError(`there is no ${what} ${index}`);
  return item;
}

/** Writes the protocol's notation. */
export class Writer {
  readonly #bytes: number[] = [];

  get length(): number {
    return this.#bytes.length;
  }

  u8(n: number): this {
    this.#bytes.push(n & 255);
    return this;
  }

  u16(n: number): this {
    return this.u8(n).u8(n >> 8);
  }

  u32(n: number): this {
    return this.u16(n).u16(n >> 16);
  }

  float(n: number, bits: number): this {
    if (bits === 32) scratch.setFloat32(0, n, true);
    else scratch.setFloat64(0, n, true);
    return this.bytes(scratchBytes.subarray(0, bits / 8));
  }

  uvarint(n: Integer): this {
    if (typeof n === 'bigint') return n < 128n ? this.u8(Number(n)) : this.u8(Number(n & 127n) | 128).uvarint(n >> 7n);
    return n < 128 ? this.u8(n) : this.u8((n % 128) | 128).uvarint(Math.floor(n / 128));
  }

  /** A number must be within ±2⁵², so that its zigzag form is exact. */
  varint(n: Integer): this {
    if (typeof n === 'bigint') return this.uvarint(n < 0n ? -2n * n - 1n : 2n * n);
    return this.uvarint(n < 0 ? -2 * n - 1 : 2 * n);
  }

  id(id: bigint): this {
    return this.uvarint(id >> 40n).uvarint(BigInt.asUintN(40, id));
  }

  bytes(data: Uint8Array): this {
    for (const byte of data) this.#bytes.push(byte);
    return this;
  }

  blob(data: Uint8Array): this {
    return this.uvarint(data.length).bytes(data);
  }

  finish(): Uint8Array<ArrayBuffer> {
    return new Uint8Array(this.#bytes);
  }
}
