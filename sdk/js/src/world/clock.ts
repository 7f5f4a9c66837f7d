import { clamp } from '../math.js';

/** Times for drawing are in 1/256 ticks. */
export const TICK = 256;

const WINDOW_MS = 1000;
const MAX_JITTER_MS = 250;

/** Chooses the server time to draw: steady, and far enough behind that updates have usually come. */
export class Clock {
  readonly #perMs: number;
  readonly #delay: number;
  /** Server time less local time, in ms, by the least delayed packet of this window and of the one before. */
  #lead: number;
  #leadBefore = -Infinity;
  #windowMs = 0;
  #latenessMs = 0;
  #heardAt: number;
  #readAt: number | undefined;
  #time = 0;

  constructor(tickRate: number, delayTicks: number, tick: number, at: number) {
    this.#perMs = (tickRate * TICK) / 1000;
    this.#delay = delayTicks * TICK;
    this.#lead = (tick * TICK) / this.#perMs - at;
    this.#heardAt = at;
  }

  /** How far it means to be behind the least delayed packets. */
  get delayMs(): number {
    return this.#delay / this.#perMs + Math.min(2 * this.#latenessMs, MAX_JITTER_MS);
  }

  /** Notes when the first packet of a tick came. */
  heard(tick: number, at: number): void {
    // A packet weighs as the time since the last, up to a limit, so the stale burst that follows a freeze counts for little.
    const weightMs = clamp(at - this.#heardAt, 0, 250);
    this.#heardAt = at;
    this.#windowMs += weightMs;
    if (this.#windowMs >= WINDOW_MS) {
      this.#leadBefore = this.#lead;
      this.#lead = -Infinity;
      this.#windowMs = 0;
    }
    const lead = (tick * TICK) / this.#perMs - at;
    this.#lead = Math.max(this.#lead, lead);
    const lateMs = Math.min(Math.max(this.#lead, this.#leadBefore) - lead, MAX_JITTER_MS);
    this.#latenessMs += ((lateMs - this.#latenessMs) * Math.min(weightMs, 100)) / WINDOW_MS;
  }

  read(now: number): number {
    const wanted = (now + Math.max(this.#lead, this.#leadBefore) - this.delayMs) * this.#perMs;
    const passed = (now - (this.#readAt ?? now)) * this.#perMs;
    const error = wanted - (this.#time + passed);
    const jumps = this.#readAt === undefined || Math.abs(error) > 500 * this.#perMs;
    this.#time = jumps ? wanted : this.#time + passed + clamp(error, -passed / 10, passed / 10);
    this.#readAt = now;
    return Math.floor(this.#time);
  }
}
