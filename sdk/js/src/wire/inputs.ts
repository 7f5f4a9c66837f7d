import { compareBytes, type Integer, NO_BYTES, Writer } from './bytes.js';

/** What a client sends for one tick. */
export interface Input {
  view: number | undefined;
  message: Uint8Array;
  action: Uint8Array;
  /** Each is a slot and eight numbers. */
  sightings: readonly Sighting[];
  check: number | undefined;
  mask: Integer;
}

export type Sighting = readonly [slot: number, ...numbers: number[]];

/** Writes consecutive inputs, of which the first has the given number. */
export function encodeInputs(first: number, inputs: readonly Input[]): Uint8Array {
  const writer = new Writer().u16(first);
  let before: Input | undefined;
  for (const input of inputs) {
    const { view, message, action, sightings, check, mask } = input;
    const newMessage = compareBytes(message, before?.message ?? NO_BYTES) !== 0;
    const newMask = mask !== (before?.mask ?? 0);
    writer.u8(
      (view === undefined ? 0 : 1) | (newMessage ? 2 : 0) | (action.length ? 4 : 0) | (check === undefined ? 0 : 8) | (newMask ? 16 : 0),
    );
    if (view !== undefined) {
      if (before?.view === undefined) writer.u16(view).u8(view >> 16);
      else writer.varint(view - before.view - 256);
    }
    if (newMessage) writer.blob(message);
    if (action.length) {
      writer.blob(action).u8(sightings.length);
      for (const [slot, ...numbers] of sightings) {
        writer.uvarint(slot);
        for (const n of numbers) writer.varint(n);
      }
    }
    if (check !== undefined) writer.u16(check);
    if (newMask) writer.uvarint(mask);
    before = input;
  }
  return writer.finish();
}

/** The check of a predicted state: the numbers of its pose, and its fields as written. */
export function checkOf(input: number, pose: readonly number[], fields: Uint8Array): number {
  const writer = new Writer().u16(input);
  for (const n of pose) writer.u32(Math.floor(n * 1024 + 0.5));
  let hash = 0x811c9dc5;
  for (const byte of writer.bytes(fields).finish()) hash = Math.imul(hash ^ byte, 0x01000193);
  return (hash ^ (hash >>> 16)) & 0xffff;
}
