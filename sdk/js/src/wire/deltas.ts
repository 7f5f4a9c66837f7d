import { ProtocolError } from '../errors.js';
import { compareBytes, fromUtf8, type Integer, itemAt, type Reader } from './bytes.js';
import { type Field, readCount, readValue, setField, type Type } from './values.js';

// A delta changes its value in place, since a copy would cost as much as the whole value.
// Each value here was made by `readValue`, so it has the form that its type says.

type Struct = Record<string, unknown>;

/** Consecutive slots of a list. */
interface Run {
  start: number;
  count: number;
}

/** Reads a field's new value or its delta. Returns whether the field has changed. */
export function readChange(reader: Reader, struct: Struct, field: Field, isDelta: boolean): boolean {
  const { name, type } = field;
  const present = Object.hasOwn(struct, name);
  if (isDelta) {
    if (!present) throw new ProtocolError(`a delta is for ${name}, which has no value`);
    return readDelta(reader, struct, field);
  }
  const value = readValue(reader, type);
  if (present && isSame(type, struct[name], value)) return false;
  setField(struct, name, value);
  return true;
}

function readDelta(reader: Reader, struct: Struct, { name, type }: Field): boolean {
  const value = struct[name];
  switch (type.sort) {
    case 'struct':
      return readStructDelta(reader, type.fields ?? [], value as Struct);
    case 'array':
      return readListDelta(reader, type.elem, value as unknown[], type.len ?? 0);
    case 'slice':
      return readListDelta(reader, type.elem, value as unknown[], readCount(reader));
    case 'bytes':
      return readBytesDelta(reader, struct, name);
    case 'map':
      return readMapDelta(reader, type.key, type.elem, value as Map<unknown, unknown>);
    default:
      throw new ProtocolError(`a delta is for ${name}, but the sort ${type.sort} has no deltas`);
  }
}

function readStructDelta(reader: Reader, fields: readonly Field[], struct: Struct): boolean {
  let changed = false;
  let previous = -1;
  for (let tag = reader.uvarint(); tag > 0; tag = reader.uvarint()) {
    const index = Math.floor((tag - 1) / 2);
    const isDelta = (tag - 1) % 2 === 1;
    if (index <= previous) throw new ProtocolError("a delta's fields are out of order");
    previous = index;
    if (readChange(reader, struct, itemAt(fields, index, 'field'), isDelta)) changed = true;
  }
  return changed;
}

/** Yields each run of a list whose length goes from `before` to `after`. The caller must read its values before taking the next. */
function* readRuns(reader: Reader, before: number, after: number): Generator<Run> {
  let end = 0;
  for (let count = reader.uvarint(); count > 0; count = reader.uvarint()) {
    const start = end + reader.uvarint();
    if (start > Math.max(before, end)) throw new ProtocolError('a delta skips a new slot');
    end = start + count;
    if (end > after) throw new ProtocolError('a delta runs past the end of its list');
    yield { start, count };
  }
  if (Math.max(before, end) < after) throw new ProtocolError('a delta lacks a new slot');
}

/** The list grows only by the values that have been read, so a false length allocates nothing. */
function readListDelta(reader: Reader, elem: Type, list: unknown[], length: number): boolean {
  const before = list.length;
  let changed = length !== before;
  for (const { start, count } of readRuns(reader, before, length)) {
    for (let slot = start; slot < start + count; slot++) {
      const value = readValue(reader, elem);
      if (slot < before && isSame(elem, list[slot], value)) continue;
      list[slot] = value;
      changed = true;
    }
  }
  list.length = length;
  return changed;
}

/** Every run is read before the bytes grow, so a false length allocates nothing. */
function readBytesDelta(reader: Reader, struct: Struct, name: string): boolean {
  const old = struct[name] as Uint8Array;
  const length = reader.uvarint();
  const runs = Array.from(readRuns(reader, old.length, length), ({ start, count }) => ({ start, data: reader.bytes(count) }));
  const bytes = resize(old, length);
  let changed = length !== old.length;
  for (const { start, data } of runs) {
    changed ||= compareBytes(data, bytes.subarray(start, start + data.length)) !== 0;
    bytes.set(data, start);
  }
  setField(struct, name, bytes);
  return changed;
}

/** A new buffer has room to spare, so that bytes which keep changing their length are seldom copied. */
function resize(bytes: Uint8Array, length: number): Uint8Array {
  if (length === bytes.length) return bytes;
  const room = bytes.buffer.byteLength;
  if (length <= room && length >= room / 4) return new Uint8Array(bytes.buffer, 0, length);
  const moved = new Uint8Array(new ArrayBuffer(2 * length), 0, length);
  moved.set(bytes.subarray(0, length));
  return moved;
}

function readMapDelta(reader: Reader, keyType: Type, elem: Type, map: Map<unknown, unknown>): boolean {
  let changed = false;
  let previous: Uint8Array | Integer | undefined;
  for (let count = reader.uvarint(); count > 0; count--) {
    // Strings rise by their bytes, which decoding does not keep if they are not UTF-8.
    const sent = keyType.sort === 'string' ? reader.blob() : (readValue(reader, keyType) as Integer);
    if (previous !== undefined && !rises(previous, sent)) throw new ProtocolError("a delta's keys are out of order");
    previous = sent;
    const key = sent instanceof Uint8Array ? fromUtf8(sent) : sent;
    if (readRow(reader, elem, map, key)) changed = true;
  }
  return changed;
}

function rises(from: Uint8Array | Integer, to: Uint8Array | Integer): boolean {
  return from instanceof Uint8Array && to instanceof Uint8Array ? compareBytes(from, to) < 0 : from < to;
}

/** Sets or deletes a key. Returns whether the map has changed. */
function readRow(reader: Reader, elem: Type, map: Map<unknown, unknown>, key: unknown): boolean {
  if (!reader.bool()) return map.delete(key);
  const value = readValue(reader, elem);
  if (map.has(key) && isSame(elem, map.get(key), value)) return false;
  map.set(key, value);
  return true;
}

/** It costs no more than the size of `fresh`, which has just been read. */
function isSame(type: Type, old: unknown, fresh: unknown): boolean {
  switch (type.sort) {
    case 'bytes':
      return compareBytes(fresh as Uint8Array, old as Uint8Array) === 0;
    case 'time':
      return Object.is((old as Date).getTime(), (fresh as Date).getTime());
    case 'array':
    case 'slice':
      return isSameList(type.elem, old as unknown[], fresh as unknown[]);
    case 'struct':
      return (type.fields ?? []).every((field) => isSame(field.type, (old as Struct)[field.name], (fresh as Struct)[field.name]));
    case 'map':
      return isSameMap(type.elem, old as Map<unknown, unknown>, fresh as Map<unknown, unknown>);
    default:
      return Object.is(old, fresh);
  }
}

function isSameList(elem: Type, old: unknown[], fresh: unknown[]): boolean {
  return old.length === fresh.length && fresh.every((value, slot) => isSame(elem, old[slot], value));
}

function isSameMap(elem: Type, old: Map<unknown, unknown>, fresh: Map<unknown, unknown>): boolean {
  return old.size === fresh.size && [...fresh].every(([key, value]) => old.has(key) && isSame(elem, old.get(key), value));
}
