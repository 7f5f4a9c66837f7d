import { ProtocolError } from '../errors.js';
import { compact, compareBytes, type Integer, NO_BYTES, type Reader, utf8, Writer } from './bytes.js';

/** A type, as the schema gives it. */
export type Type =
  | { sort: 'bool' | 'string' | 'bytes' | 'time' }
  | { sort: 'int' | 'uint' | 'float'; bits: number }
  | { sort: 'array'; len?: number; elem: Type }
  | { sort: 'slice'; elem: Type }
  | { sort: 'struct'; fields?: Field[] | null }
  | { sort: 'map'; key: Type; elem: Type };

type MapType = Extract<Type, { sort: 'map' }>;

export interface Field {
  name: string;
  type: Type;
  owner?: boolean;
  /** The names that it had in earlier builds. */
  was?: string[] | null;
}

/** A field's present name, and then its former ones. */
export function namesOf(field: Field): string[] {
  return [field.name, ...(field.was ?? [])];
}

const SECONDS_BEFORE_1970 = 62_135_596_800;

/** Sets a property as data, where assigning to `__proto__` would set the prototype. */
export function setField(fields: Record<string, unknown>, name: string, value: unknown): void {
  if (name === '__proto__') Object.defineProperty(fields, name, { value, writable: true, enumerable: true, configurable: true });
  else fields[name] = value;
}

export function readValue(reader: Reader, type: Type): unknown {
  switch (type.sort) {
    case 'bool':
      return reader.bool();
    case 'int':
    case 'uint': {
      const n = type.sort === 'int' ? reader.varint64() : reader.uvarint64();
      if (!fits(n, type)) throw new ProtocolError(`${n} is not a ${type.sort}${type.bits}`);
      return type.sort === 'uint' && type.bits === 64 ? n : compact(n);
    }
    case 'float':
      return reader.float(type.bits);
    case 'string':
      return reader.string();
    case 'bytes':
      return new Uint8Array(reader.blob());
    case 'time':
      return new Date((Number(reader.varint64()) - SECONDS_BEFORE_1970) * 1000 + Math.floor(reader.uvarint() / 1e6));
    case 'array':
      return readList(type.len ?? 0, () => readValue(reader, type.elem));
    case 'slice':
      return readList(readCount(reader), () => readValue(reader, type.elem));
    case 'struct':
      return readFields(reader, type.fields ?? []);
    case 'map':
      return new Map(readList(readCount(reader), () => [readValue(reader, type.key), readValue(reader, type.elem)]));
    default:
      throw new ProtocolError(`the type ${JSON.stringify(type)} is unknown`);
  }
}

export function readFields(reader: Reader, fields: readonly Field[], into: Record<string, unknown> = {}): Record<string, unknown> {
  for (const { name, type, was } of fields) {
    setField(into, name, readValue(reader, type));
    if (was) for (const former of was) addAlias(into, former, name);
  }
  return into;
}

/** Lets code that was written for an earlier build use a field by its former name. Loops and JSON do not show that name. */
function addAlias(fields: Record<string, unknown>, former: string, name: string): void {
  const set = (value: unknown): void => setField(fields, name, value);
  Object.defineProperty(fields, former, { get: () => fields[name], set, enumerable: false, configurable: true });
}

/** The list grows only by the items that have been read, so a false count allocates nothing. */
function readList<Item>(count: number, readItem: () => Item): Item[] {
  const list: Item[] = [];
  while (list.length < count) list.push(readItem());
  return list;
}

// Empty structs take no bytes, so the data's length alone does not bound a count.
export function readCount(reader: Reader): number {
  const count = reader.uvarint();
  if (count > 2 ** 20) throw new ProtocolError(`a count of ${count} is too large`);
  return count;
}

function fits(n: bigint, type: { sort: string; bits: number }): boolean {
  return n === (type.sort === 'int' ? BigInt.asIntN(type.bits, n) : BigInt.asUintN(type.bits, n));
}

function wrongType(path: string, wanted: string, value: unknown): TypeError {
  const found = value === null ? 'null' : typeof value === 'object' ? (value.constructor?.name ?? 'object') : typeof value;
  return new TypeError(`${path} must be ${wanted}, not ${found}`);
}

/** Writes values of the game's, and names the path to any that does not fit its type. `undefined` is any type's zero. */
export class ValueWriter extends Writer {
  readonly #finite: boolean;

  /** The server refuses to take a float that is not finite, though its own fields may have one. */
  constructor({ finite = true } = {}) {
    super();
    this.#finite = finite;
  }

  value(type: Type, value: unknown, path: string): this {
    switch (type.sort) {
      case 'bool':
        if (value !== undefined && typeof value !== 'boolean') throw wrongType(path, 'a boolean', value);
        return this.u8(value ? 1 : 0);
      case 'int':
        return this.varint(toInteger(type, path, value));
      case 'uint':
        return this.uvarint(toInteger(type, path, value));
      case 'float': {
        const n = Number(toNumber(path, value));
        const finite = Number.isFinite(type.bits === 32 ? Math.fround(n) : n);
        if (this.#finite && !finite) throw new RangeError(`${path} is ${n}, which is not a finite float${type.bits}`);
        return this.float(n, type.bits);
      }
      case 'string':
        if (value !== undefined && typeof value !== 'string') throw wrongType(path, 'a string', value);
        return this.blob(utf8(value ?? ''));
      case 'bytes':
        if (value !== undefined && !(value instanceof Uint8Array)) throw wrongType(path, 'a Uint8Array', value);
        return this.blob(value ?? NO_BYTES);
      case 'time':
        return this.#time(path, value);
      case 'array':
        return this.#items(type.elem, type.len ?? 0, path, value);
      case 'slice': {
        const count = Array.isArray(value) ? value.length : 0;
        return this.uvarint(count).#items(type.elem, count, path, value);
      }
      case 'struct':
        return this.#struct(type.fields ?? [], path, value);
      case 'map':
        return this.#map(type, path, value);
      default:
        throw new TypeError(`${path} has the unknown type ${JSON.stringify(type)}`);
    }
  }

  #time(path: string, value: unknown): this {
    if (value === undefined) return this.varint(0).uvarint(0);
    if (!(value instanceof Date)) throw wrongType(path, 'a Date', value);
    const seconds = Math.floor(value.getTime() / 1000);
    if (Number.isNaN(seconds)) throw new RangeError(`${path} is an invalid Date`);
    return this.varint(seconds + SECONDS_BEFORE_1970).uvarint((value.getTime() - seconds * 1000) * 1e6);
  }

  #items(type: Type, count: number, path: string, value: unknown): this {
    if (value !== undefined && !Array.isArray(value)) throw wrongType(path, 'an array', value);
    if (value && value.length !== count) throw new RangeError(`${path} must have ${count} items, not ${value.length}`);
    for (let i = 0; i < count; i++) this.value(type, value?.[i], `${path}[${i}]`);
    return this;
  }

  #struct(fields: readonly Field[], path: string, value: unknown = {}): this {
    if (Object.prototype.toString.call(value) !== '[object Object]') throw wrongType(path, 'an object', value);
    const given = new Map(Object.entries(value as object));
    for (const field of fields) {
      const name = field.was ? (namesOf(field).find((any) => given.has(any)) ?? field.name) : field.name;
      this.value(field.type, given.get(name), `${path}.${name}`);
      given.delete(name);
    }
    const [unknown] = given.keys();
    if (unknown === undefined) return this;
    throw new TypeError(`${path}.${unknown} is not a field; there are: ${fields.map((field) => field.name).join(', ') || 'none'}`);
  }

  #map(type: MapType, path: string, value: unknown = new Map()): this {
    if (!(value instanceof Map)) throw wrongType(path, 'a Map', value);
    const keys: unknown[] = [...value.keys()].sort(compareKeys);
    this.uvarint(keys.length);
    keys.forEach((key, i) => {
      const at = `${path}[${String(key)}]`;
      this.value(type.key, key ?? null, `the key of ${at}`).value(type.elem, value.get(key), at);
      if (i > 0 && compareKeys(keys[i - 1], key) === 0) throw new RangeError(`${at} is given twice`);
    });
    return this;
  }
}

// JavaScript orders strings by UTF-16 units, which is not the order of their bytes.
function compareKeys(a: unknown, b: unknown): number {
  if (typeof a === 'string' && typeof b === 'string') return compareBytes(utf8(a), utf8(b));
  return (a as Integer) < (b as Integer) ? -1 : (a as Integer) > (b as Integer) ? 1 : 0;
}

function toNumber(path: string, value: unknown = 0): number | bigint {
  if (typeof value !== 'number' && typeof value !== 'bigint') throw wrongType(path, 'a number', value);
  return value;
}

function toInteger(type: { sort: string; bits: number }, path: string, value: unknown): bigint {
  const n = toNumber(path, value);
  if (typeof n === 'number' && !Number.isSafeInteger(n)) throw new RangeError(`${path} is ${n}, which is not a safe integer`);
  if (!fits(BigInt(n), type)) throw new RangeError(`${path} is ${n}, which does not fit in ${type.sort}${type.bits}`);
  return BigInt(n);
}

/** Writes an input or a command: its index in `list`, and its value. */
export function encodeMessage<M extends Field>(list: readonly M[], name: string, value: unknown, limit: number): [M, Uint8Array] {
  const index = list.findIndex((message) => message.name === name);
  const message = list[index];
  if (!message) throw new TypeError(`${name} is unknown to the server; there are: ${list.map((m) => m.name).join(', ') || 'none'}`);
  const bytes = new ValueWriter().uvarint(index).value(message.type, value, name).finish();
  if (bytes.length > limit) throw new RangeError(`${name} takes ${bytes.length} bytes, and the most is ${limit}`);
  return [message, bytes];
}
