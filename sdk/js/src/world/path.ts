import { signed } from '../wire/bytes.js';
import type { Update } from '../wire/codes.js';
import { TICK } from './clock.js';

/** Division that rounds towards zero, and never gives −0. */
export const divide = (a: number, b: number): number => Math.trunc(a / b) + 0;

export const moves = (u: Update): boolean => u.vx !== 0 || u.vy !== 0 || u.vz !== 0;

const mix = (from: number, step: number, gone: number, ticks: number): number => from * TICK + divide(step * gone, ticks);

/** A pose in 1/256 of an update's units, but for its velocity and jumps. It is filled in place, to make no garbage. */
export class Point {
  x = 0;
  y = 0;
  z = 0;
  yaw = 0;
  qx = 0;
  qy = 0;
  qz = 0;
  qw = 0;
  vx = 0;
  vy = 0;
  vz = 0;
  jumps = 0;
  /** How it was drawn, for a sighting: from which tick, towards an update how many later, or carried how far. */
  fromTick = 0;
  ticksToNext = 0;
  span = 0;

  carry(a: Update, span: number): this {
    this.x = mix(a.x, a.vx, span, 16);
    this.y = mix(a.y, a.vy, span, 16);
    this.z = mix(a.z, a.vz, span, 16);
    this.yaw = a.yaw * TICK;
    this.qx = a.qx * TICK;
    this.qy = a.qy * TICK;
    this.qz = a.qz * TICK;
    this.qw = a.qw * TICK;
    return this.#finish(a, a, 0, span);
  }

  between(a: Update, b: Update, time: number): this {
    const n = ticksBetween(a, b);
    const gone = Math.max(0, time - (b.tick - n) * TICK);
    const sign = a.qx * b.qx + a.qy * b.qy + a.qz * b.qz + a.qw * b.qw < 0 ? -1 : 1;
    this.x = mix(a.x, b.x - a.x, gone, n);
    this.y = mix(a.y, b.y - a.y, gone, n);
    this.z = mix(a.z, b.z - a.z, gone, n);
    this.yaw = mix(a.yaw, signed(b.yaw - a.yaw, 10), gone, n);
    this.qx = mix(a.qx, sign * b.qx - a.qx, gone, n);
    this.qy = mix(a.qy, sign * b.qy - a.qy, gone, n);
    this.qz = mix(a.qz, sign * b.qz - a.qz, gone, n);
    this.qw = mix(a.qw, sign * b.qw - a.qw, gone, n);
    return this.#finish(a, gone > 0 && moves(b) ? b : a, b.tick - a.tick, 0);
  }

  #finish(a: Update, moving: Update, ticksToNext: number, span: number): this {
    this.vx = moving.vx;
    this.vy = moving.vy;
    this.vz = moving.vz;
    this.jumps = a.jumps;
    this.fromTick = a.tick;
    this.ticksToNext = ticksToNext;
    this.span = span;
    return this;
  }
}

// An entity that was at rest may have set off only just before `b`.
function ticksBetween(a: Update, b: Update): number {
  const ticks = b.tick - a.tick;
  if (moves(a)) return ticks;
  const distance = Math.abs(b.x - a.x) + Math.abs(b.y - a.y) + Math.abs(b.z - a.z);
  const speed = Math.abs(b.vx) + Math.abs(b.vy) + Math.abs(b.vz);
  return Math.min(ticks, speed === 0 ? 12 : Math.max(1, divide(16 * distance + divide(speed, 2), speed)));
}
