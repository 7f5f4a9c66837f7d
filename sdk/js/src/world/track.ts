import { clamp } from '../math.js';
import { signed } from '../wire/bytes.js';
import type { Update } from '../wire/codes.js';
import { TICK } from './clock.js';
import { divide, moves, Point } from './path.js';
import { frameOf } from './riding.js';

const KEPT = 64;
const KEPT_TICKS = 256;
// A bound for a server that never names a baseline.
const MOST_KEPT = 1024;
// Removing from the front moves the whole list, so it is done seldom.
const PRUNED_AT_ONCE = 32;

export interface Timing {
  readonly tickRate: number;
  readonly delay: number;
  readonly maxExtra: number;
}

// Shared by all tracks, since none is used beyond the call that fills it.
const before = new Point();
const after = new Point();

/** An entity's updates, and where they put it. It follows the protocol's Drawing section exactly, as the server does to judge a shot. */
export class Track {
  /** The newest update that can be drawn. */
  newest: Update;
  /** Updates of any other frame are only baselines, until `restart` says what they are relative to. */
  frame: number;
  promised: number;
  readonly offset = { x: 0, y: 0, z: 0, yaw: 0 };
  /** Changes whenever what is drawn may have. */
  version = 0;

  readonly #timing: Timing;
  readonly #slide: number;
  readonly #updates: Update[];
  #newestBaseline = -Infinity;
  #from: number;
  #lastGap: number;
  #gapBefore: number;
  #stale: boolean;
  #frozen = 0;
  #left = 0;
  #clock: number;
  #extra: number;

  constructor(timing: Timing, first: Update, gap: number, clock: number) {
    this.#timing = timing;
    this.#slide = divide(timing.tickRate + 3, 4);
    this.#updates = [first];
    this.newest = first;
    this.frame = frameOf(first.jumps);
    this.#from = first.tick;
    this.promised = this.#lastGap = this.#gapBefore = gap;
    this.#stale = gap === 0;
    this.#clock = clock;
    this.#extra = this.#wanted();
  }

  get time(): number {
    return this.#clock - this.#extra;
  }

  drawn(into: Point): Point {
    this.#path(into);
    into.x += this.offset.x;
    into.y += this.offset.y;
    into.z += this.offset.z;
    into.yaw += this.offset.yaw;
    return into;
  }

  /** The update of a tick, which the server has named as a baseline. */
  baseline(tick: number): Update | undefined {
    const found = this.#updates[this.#indexAt(tick)];
    if (found?.tick !== tick) return undefined;
    this.#newestBaseline = Math.max(this.#newestBaseline, tick);
    return found;
  }

  /** Returns false if it had one of that tick. */
  add(update: Update): boolean {
    const index = this.#indexAt(update.tick);
    if (this.#updates[index]?.tick === update.tick) return false;
    this.drawn(before);
    let ticks = Math.max(this.#slide, Math.min(this.#gap(), this.promised));
    const drawable = frameOf(update.jumps) === this.frame;
    if (drawable && index === this.#updates.length - 1) {
      if (this.#stale) {
        this.#from = update.tick;
        this.#frozen = 0;
        this.#stale = this.promised === 0;
        ticks = this.#slide;
      } else if (moves(this.newest) && frameOf(this.newest.jumps) === this.frame) {
        this.#gapBefore = this.#lastGap;
        this.#lastGap = Math.min(update.tick - this.newest.tick, Math.max(2 * this.promised, this.#timing.delay + this.#timing.maxExtra));
      }
    }
    if (drawable && update.tick > this.newest.tick) this.newest = update;
    if (index === this.#updates.length - 1) this.#updates.push(update);
    else this.#updates.splice(index + 1, 0, update);
    this.#prune();
    this.#blend(ticks);
    return true;
  }

  /** Starts again from an update, in another space or frame. */
  restart(update: Update): void {
    this.frame = frameOf(update.jumps);
    this.#findNewest();
    this.add(update);
    this.#findNewest();
    this.#from = update.tick;
    this.#setOffset(0, 0, 0, 0, 0);
    this.version++;
  }

  promise(gap: number): void {
    this.drawn(before);
    if (gap === 0 && !this.#stale) {
      this.#frozen = clamp(this.time - TICK * this.newest.tick, 0, this.#limit());
      this.#stale = true;
    }
    this.promised = gap;
    this.#blend(this.#slide);
  }

  advance(clock: number): void {
    const passed = Math.max(0, clock - this.#clock);
    const left = this.#left;
    const jumps = left > 0 ? this.#updateAt(this.#drawnIndex()).jumps : 0;
    const most = divide(passed, 4);
    this.#extra += clamp(this.#wanted() - this.#extra, 0 - most, most);
    this.#clock = clock;
    this.version++;
    if (left === 0) return;
    const rest = this.#updateAt(this.#drawnIndex()).jumps === jumps ? Math.max(0, left - passed) : 0;
    const { x, y, z, yaw } = this.offset;
    this.#setOffset(divide(x * rest, left), divide(y * rest, left), divide(z * rest, left), divide(yaw * rest, left), rest);
  }

  #findNewest(): void {
    for (const update of this.#updates) if (frameOf(update.jumps) === this.frame) this.newest = update;
  }

  #gap(): number {
    return Math.max(this.#lastGap, this.#gapBefore);
  }

  #wanted(): number {
    return TICK * clamp(this.#gap() - this.#timing.delay + 1, 0, this.#timing.maxExtra);
  }

  #limit(): number {
    return this.#stale ? this.#frozen : 2 * TICK * Math.max(this.#gap(), this.promised);
  }

  #updateAt(index: number): Update {
    return this.#updates[index] ?? this.newest;
  }

  /** The index of the newest update at or before a tick, or −1. What is wanted is nearly always among the last few. */
  #indexAt(tick: number): number {
    let index = this.#updates.length - 1;
    while (index >= 0 && this.#updateAt(index).tick > tick) index--;
    return index;
  }

  #drawnIndex(): number {
    return Math.max(0, this.#indexAt(Math.min(this.newest.tick, Math.max(this.#from, Math.floor(this.time / TICK)))));
  }

  #path(into: Point): Point {
    const index = this.#drawnIndex();
    const a = this.#updateAt(index);
    const b = this.#updateAt(index + 1);
    const since = this.time - TICK * a.tick;
    if (since > 0 && b !== a && b.jumps === a.jumps) return into.between(a, b, this.time);
    return into.carry(a, clamp(since, -65536, this.#limit()));
  }

  #blend(ticks: number): void {
    this.#path(after);
    this.version++;
    const x = before.x - after.x;
    const y = before.y - after.y;
    const z = before.z - after.z;
    const yaw = signed(before.yaw - after.yaw, 18);
    const { offset } = this;
    if (before.jumps !== after.jumps) this.#setOffset(0, 0, 0, 0, 0);
    else if (x !== offset.x || y !== offset.y || z !== offset.z || yaw !== offset.yaw) this.#setOffset(x, y, z, yaw, TICK * ticks);
  }

  #setOffset(x: number, y: number, z: number, yaw: number, left: number): void {
    this.offset.x = x;
    this.offset.y = y;
    this.offset.z = z;
    this.offset.yaw = yaw;
    this.#left = left;
  }

  #prune(): void {
    const rest = this.#updates.length - PRUNED_AT_ONCE;
    if (rest < KEPT) return;
    const old = this.#updateAt(PRUNED_AT_ONCE - 1).tick < this.#newestBaseline - KEPT_TICKS;
    if (old || rest >= MOST_KEPT) this.#updates.splice(0, PRUNED_AT_ONCE);
  }
}
