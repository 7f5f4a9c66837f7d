import { MAX_PAYLOAD } from '../net/link.js';
import type { InputOf } from '../types.js';
import { NO_BYTES, Reader } from '../wire/bytes.js';
import { encodeInputs, type Sighting } from '../wire/inputs.js';
import { encodeMessage, readValue } from '../wire/values.js';
import type { Welcome } from '../wire/welcome.js';
import type { Made, Prediction } from './prediction.js';

const MAX_BYTES = 256;
const MAX_AT_ONCE = 8;
const MAX_REPEATED = 16;
const MAX_ACTIONS = 4;

/** A message or an action: its bytes, and what the server will read from them. */
export interface Encoded {
  readonly bytes: Uint8Array;
  readonly read: InputOf;
}

export interface Action extends Encoded {
  readonly view: number;
  readonly sightings: readonly Sighting[];
}

export function encodeInput(welcome: Welcome, name: string, value: unknown, asAction: boolean): Encoded {
  const [{ type, action = false }, bytes] = encodeMessage(welcome.inputs, name, value, MAX_BYTES);
  // The server would refuse it in silence.
  if (action !== asAction) throw new TypeError(action ? `${name} is an action: use act` : `${name} is a standing input: use setInput`);
  const reader = new Reader(bytes);
  reader.uvarint();
  return { bytes, read: { name, value: readValue(reader, type) } };
}

/** The inputs of one connection: when to make them, and which to repeat. */
export class Inputs {
  /** How far the input clock is through its tick. */
  fraction = 0;
  /** Ticks that the server has asked the input clock to lose. */
  toLose = 0;

  readonly #actions: Action[] = [];
  readonly #unacknowledged: Made[] = [];
  #next = 0;

  get waiting(): number {
    return this.#actions.length;
  }

  /** Returns false if too many are waiting. */
  act(action: Action): boolean {
    return this.#actions.length < MAX_ACTIONS && this.#actions.push(action) > 0;
  }

  /** Moves the input clock on by some ticks of local time, and says how many inputs are due. */
  advance(ticks: number): number {
    const lost = Math.min(this.toLose, ticks / 10);
    this.toLose -= lost;
    const total = this.fraction + ticks - lost;
    this.fraction = total % 1;
    return Math.min(Math.floor(total), MAX_AT_ONCE);
  }

  /** Makes one tick's input. Returns false if there was nothing to say. */
  make(view: number, standing: Encoded | undefined, prediction: Prediction | undefined): boolean {
    const action = this.#actions.shift();
    if (!action && !standing && !prediction) return false;
    const input: Made = {
      number: this.#next++,
      read: { action: action?.read, message: standing?.read },
      view: action?.view ?? view,
      message: standing?.bytes ?? NO_BYTES,
      action: action?.bytes ?? NO_BYTES,
      sightings: action?.sightings ?? [],
      check: undefined,
      mask: 0,
    };
    prediction?.add(input);
    if (this.#unacknowledged.push(input) > MAX_REPEATED) this.#unacknowledged.shift();
    return true;
  }

  /** Takes the low 8 bits of the next input that the server wants. */
  acknowledge(low: number): void {
    const unheard = (this.#next - low) & 255;
    this.#unacknowledged.splice(0, Math.max(0, this.#unacknowledged.length - unheard));
  }

  payload(): Uint8Array {
    for (let count = this.#unacknowledged.length; count > 0; count--) {
      const payload = encodeInputs(this.#next - count, this.#unacknowledged.slice(-count));
      if (payload.length <= MAX_PAYLOAD) return payload;
    }
    return NO_BYTES;
  }
}
