import { report } from '../errors.js';
import { add, copy, dot, fromYaw, lerp, lerpRotation, scale, sub, wrapAngle, yawOf, ZERO } from '../math.js';
import type { Body, InputOf, Pose } from '../types.js';
import { compact, type Integer, NO_BYTES, Reader } from '../wire/bytes.js';
import { checkOf, type Input } from '../wire/inputs.js';
import { type Field, namesOf, readFields, ValueWriter } from '../wire/values.js';
import type { Held } from '../world/entity.js';
import { frameOf, retrim, trimOf } from '../world/riding.js';
import { PredictedBody } from './body.js';

const BLEND_MS = 100;
const KEPT = 512;
/** The least dot product of two rotations that differ only by rounding. */
const SAME_ROTATION = 1 - 1e-6;

/** What the game gave to `predict`. It outlasts avatars and connections. */
export interface Predictor {
  readonly names: readonly string[];
  readonly fields: Record<string, unknown>;
  step(body: Body, fields: Record<string, unknown>, input: InputOf, delta: number): void;
}

/** An input, with its action and message as the server will read them. */
export interface Made extends Input {
  readonly number: number;
  readonly read: { action: InputOf | undefined; message: InputOf | undefined };
}

/** Runs one avatar's inputs ahead of the server, and runs them again when it is corrected. A rider's are run in its mount's frame. */
export class Prediction {
  readonly avatar: Held;
  readonly predictor: Predictor;
  /** Goes with the predicted rotation, for the frame that the avatar gives its riders. */
  trim = 0;

  readonly #fields: Field[];
  readonly #mask: Integer;
  readonly #body = new PredictedBody(ZERO, 0, fromYaw(0));
  readonly #history: Made[] = [];
  #before: Pick<Body, 'position' | 'yaw' | 'rotation'> = this.#body;
  #jumps = 0;
  #fraction = 0;
  #error = ZERO;
  #blendMs = 0;
  #drawn: Pose | undefined;

  constructor(avatar: Held, predictor: Predictor) {
    this.avatar = avatar;
    this.predictor = predictor;
    const all = avatar.schema.fields;
    this.#fields = all.filter((field) => namesOf(field).some((name) => predictor.names.includes(name)));
    this.#mask = compact(this.#fields.reduce((mask, field) => mask | (1n << BigInt(all.indexOf(field))), 0n));
    this.restart();
    this.#takeFields(avatar.fields);
  }

  /** Takes the avatar's newest pose. The next correction makes that exact. */
  restart(): void {
    const { position, yaw, rotation } = this.avatar.latestAboard;
    this.#before = { position, yaw, rotation };
    Object.assign(this.#body, this.#before);
    this.#jumps = this.avatar.track.newest.jumps;
    this.trim = trimOf(this.avatar.track.newest.yaw);
    this.#error = ZERO;
    this.#drawn = undefined;
  }

  get exact(): Pose {
    const { position, yaw, rotation } = this.#body;
    const velocity = scale(sub(position, this.#before.position), this.avatar.tickRate);
    return { position: copy(position), velocity, yaw, rotation: { ...rotation } };
  }

  get drawn(): Pose {
    if (this.#drawn) return this.#drawn;
    const from = this.#before;
    const to = this.exact;
    const position = add(lerp(from.position, to.position, this.#fraction), scale(this.#error, this.#blendMs / BLEND_MS));
    const rotation = lerpRotation(from.rotation, to.rotation, this.#fraction);
    const whole = this.avatar.schema.rotation === 'whole';
    const yaw = whole ? yawOf(rotation) : wrapAngle(from.yaw + wrapAngle(to.yaw - from.yaw) * this.#fraction);
    this.#drawn = { position, velocity: to.velocity, yaw, rotation };
    return this.#drawn;
  }

  /** Moves on to a frame, which lies the given fraction of a tick after the last input. */
  advance(elapsedMs: number, fraction: number): void {
    this.#blendMs = Math.max(0, this.#blendMs - elapsedMs);
    this.#fraction = fraction;
    this.#drawn = undefined;
  }

  /** Runs a new input, and gives it its check and mask. */
  add(input: Made): void {
    this.#run(input);
    if (this.avatar.schema.rotation === 'whole') this.#retrim();
    if (this.#history.push(input) > KEPT) this.#history.shift();
  }

  /** Reads a Correction. Returns false if it was ignored. */
  correct(reader: Reader): boolean {
    if (reader.id() !== this.avatar.id) return false;
    const low = reader.u16();
    const float = () => reader.float(64);
    const state = {
      position: { x: float(), y: float(), z: float() },
      yaw: float(),
      rotation: { x: float(), y: float(), z: float(), w: float() },
    };
    const jumps = reader.u8();
    const index = this.#history.findIndex((input) => (input.number & 0xffff) === low);
    if (compact(reader.uvarint64()) !== this.#mask || index < 0 || frameOf(jumps) !== this.avatar.track.frame) return false;
    readFields(reader, this.#fields, this.predictor.fields);

    const shown = this.drawn.position;
    const body = this.#body;
    const lastStep = jumps === this.#jumps ? sub(body.position, this.#before.position) : ZERO;
    Object.assign(body, state);
    // This stands only if there is no later input to run.
    this.#before = { ...body, position: sub(body.position, lastStep) };
    this.#history.splice(0, index + 1);
    for (const input of this.#history) this.#run(input);

    this.#error = jumps === this.#jumps ? sub(shown, lerp(this.#before.position, body.position, this.#fraction)) : ZERO;
    this.#blendMs = BLEND_MS;
    this.#jumps = jumps;
    this.#drawn = undefined;
    return true;
  }

  /** Does to the trim what the server will. Once the server's rotation has caught up, the server's trim stands. */
  #retrim(): void {
    const sent = this.avatar.latestAboard.rotation;
    const { rotation } = this.#body;
    const caughtUp = Math.abs(dot(sent, rotation) + sent.w * rotation.w) > SAME_ROTATION;
    this.trim = caughtUp ? trimOf(this.avatar.track.newest.yaw) : retrim(rotation, this.trim);
  }

  #run(input: Made): void {
    const { fields, step } = this.predictor;
    this.#before = { ...this.#body };
    this.#drawn = undefined;
    let written = NO_BYTES;
    try {
      const { action, message } = input.read;
      if (action) step(this.#body, fields, action, 0);
      if (message) step(this.#body, fields, message, 1 / this.avatar.tickRate);
      written = this.#takeFields(fields);
    } catch (error) {
      // If this leaves the state wrong, so is the check, and the server corrects it.
      report(error);
    }
    input.check = checkOf(input.number, this.#numbers(), written);
    input.mask = this.#mask;
  }

  /** Passes the fields through their encoding, which copies them and rounds them as the server's types do. */
  #takeFields(from: Record<string, unknown>): Uint8Array {
    const writer = new ValueWriter({ finite: false });
    for (const { name, type } of this.#fields) writer.value(type, from[name], name);
    const written = writer.finish();
    readFields(new Reader(written), this.#fields, this.predictor.fields);
    return written;
  }

  #numbers(): number[] {
    const { position: p, yaw, rotation: q } = this.#body;
    const { rotation } = this.avatar.schema;
    return [p.x, p.y, p.z, ...(rotation === 'whole' ? [q.x, q.y, q.z, q.w] : rotation === 'yaw' ? [yaw] : [])];
  }
}
