import { ProtocolError } from '../errors.js';
import { add, facing, normalise, type Quat, unit, type Vec3 } from '../math.js';
import { BitReader } from '../wire/bits.js';
import { compact, type Integer, itemAt, near, Reader, signed } from '../wire/bytes.js';

export const MODES = ['Self', 'PointBlank', 'Target', 'Forward', 'Camera', 'Spawner', 'SpawnerWithCameraRotation'] as const;

/** Where an ability starts, and so what it hits. */
export type Mode = (typeof MODES)[number];

/** An ability that a caster knows. */
export interface Learned {
  readonly ability: Integer;
  /** The id of its template. */
  readonly template: Integer;
  /** The game's own events that are crafted into it. */
  readonly events: readonly number[];
}

export interface Cast {
  readonly ability: Integer;
  readonly mode: Mode;
  readonly seed: number;
  /** The tick on which the server ran it. */
  readonly tick: number;
  /** The tick from which a projectile has flown. */
  readonly spawnTick: number;
  /** An entity's id, or 0n. */
  readonly target: bigint;
  /** The caster's own client asked for it. */
  readonly requested: boolean;
  readonly start: { readonly position: Vec3; readonly rotation: Quat };
}

/** A message of the `Abilities` stream. A repeat is given as the cast that it stands for. */
export type AbilityMessage =
  | ({ readonly type: 'cast' } & Cast)
  | ({ readonly type: 'learned' } & Learned)
  | { readonly type: 'forgot'; readonly ability: Integer }
  | { readonly type: 'seed'; readonly seed: number };

/** A cast as it is sent, which a repeat builds on. */
interface Packed extends Omit<Cast, 'start'> {
  /** Three of the place, and three of the way. */
  readonly numbers: readonly number[];
  readonly steps: readonly number[];
  readonly largest: number;
}

const NEAR_TARGET = 8;
const FAR_TARGET = 16;
const WIDE_TICK = 32;
const WIDE_PLACE = 64;
const REQUESTED = 128;
const MAX_EVENTS = 64;

/** The seed of the cast after one with this seed. */
export const seedAfter = (seed: number): number => (Math.imul(seed, 1664525) + 1013904223) | 0;

/** Reads one caster's `Abilities` stream. It must be given each chunk, in order, and be made anew at a keyframe. */
export class AbilityParser {
  /** The seed that the caster's next cast will have. */
  nextSeed = 0;

  readonly #caster: bigint;
  #last: Packed | undefined;

  constructor(caster: bigint) {
    this.#caster = caster;
  }

  /** `tick` is the newest that the client knows. Throws a `ProtocolError` if the chunk is damaged. */
  parse(chunk: Uint8Array, tick: number): AbilityMessage[] {
    const reader = new Reader(chunk);
    const messages: AbilityMessage[] = [];
    while (reader.left > 0) {
      const message = this.#message(reader, tick);
      if (message) messages.push(message);
    }
    return messages;
  }

  #message(reader: Reader, tick: number): AbilityMessage | undefined {
    const head = reader.u8();
    if ((head & 7) !== 7) return this.#unpack(this.#cast(reader, head, tick));
    switch ((head >> 3) & 3) {
      case 0:
        return this.#unpack(this.#repeat(new BitReader(reader), head >> 5));
      case 1: {
        const ability = compact(reader.uvarint64());
        const template = compact(reader.uvarint64());
        const events = Array.from({ length: reader.u8() }, () => reader.u32());
        return events.length > MAX_EVENTS ? undefined : { type: 'learned', ability, template, events };
      }
      case 2:
        return { type: 'forgot', ability: compact(reader.uvarint64()) };
      default:
        this.nextSeed = reader.u32() | 0;
        return { type: 'seed', seed: this.nextSeed };
    }
  }

  #cast(reader: Reader, head: number, newestTick: number): Packed {
    const mode = itemAt(MODES, head & 7, 'mode');
    const ability = compact(reader.uvarint64());
    const seed = reader.u32() | 0;
    const tick = near(reader.u16(), 16, newestTick);
    const spawnTick = head & WIDE_TICK ? reader.u32() + (reader.u32() | 0) * 2 ** 32 : tick + signed(reader.u8(), 8);
    const target = head & NEAR_TARGET ? ((this.#caster >> 40n) << 40n) + reader.uvarint64() : head & FAR_TARGET ? reader.id() : 0n;
    const bits = new BitReader(reader);
    const take = (count: number) => signed(bits.bits(count), count);
    const place = head & WIDE_PLACE ? [reader.varint(), reader.varint(), reader.varint()] : [take(21), take(18), take(21)];
    const numbers = [...place, take(14), take(14), mode === 'Camera' ? 0 : take(14)];
    const largest = mode === 'Camera' ? 0 : bits.bits(2);
    return {
      ability,
      mode,
      seed,
      tick,
      spawnTick,
      target,
      requested: (head & REQUESTED) !== 0,
      numbers,
      steps: numbers.map(() => 0),
      largest,
    };
  }

  #repeat(bits: BitReader, later: number): Packed {
    const last = this.#last;
    if (!last) throw new ProtocolError('a repeat follows no cast');
    const steps = last.steps.map((step) => step + bits.signed(2));
    const numbers = last.numbers.map((n, i) => n + (steps[i] ?? 0));
    return { ...last, seed: this.nextSeed, tick: last.tick + later, spawnTick: last.spawnTick + later + bits.signed(2), steps, numbers };
  }

  #unpack(packed: Packed): AbilityMessage {
    this.#last = packed;
    this.nextSeed = seedAfter(packed.seed);
    const { numbers, steps: _, largest, ...cast } = packed;
    const [x = 0, y = 0, z = 0, a = 0, b = 0, c = 0] = numbers;
    const place = { x: x / 1000, y: y / 1000, z: z / 1000 };
    if (cast.mode !== 'Camera') return { type: 'cast', ...cast, start: { position: place, rotation: toRotation([a, b, c], largest) } };
    const direction = toDirection(a / 8191, b / 8191);
    return { type: 'cast', ...cast, start: { position: add(place, direction), rotation: facing(direction) } };
  }
}

function toDirection(x: number, z: number): Vec3 {
  const y = 1 - Math.abs(x) - Math.abs(z);
  if (y >= 0) return unit({ x, y, z });
  return unit({ x: (1 - Math.abs(z)) * (x < 0 ? -1 : 1), y, z: (1 - Math.abs(x)) * (z < 0 ? -1 : 1) });
}

function toRotation(numbers: number[], largest: number): Quat {
  const others = numbers.map((n) => n / (8191 * Math.SQRT2));
  const parts = [Math.sqrt(Math.max(0, 1 - Math.hypot(...others) ** 2)), ...others];
  const part = (index: number) => parts[(index - largest) & 3] ?? 0;
  return normalise({ x: part(0), y: part(1), z: part(2), w: part(3) });
}
