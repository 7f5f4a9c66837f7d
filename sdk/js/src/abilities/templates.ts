import { normalise, type Quat, type Vec3 } from '../math.js';
import type { Integer } from '../wire/bytes.js';
import { type Sparse, toVec3, type VecJson } from '../wire/welcome.js';
import { MODES, type Mode } from './messages.js';

/** What an ability does. Lengths are in metres, and times in seconds. */
export interface Template {
  readonly id: number;
  readonly name: string;
  readonly mode: Mode;
  readonly range: number;
  /** With a speed, it is a projectile. */
  readonly speed: number;
  readonly lifetime: number;
  readonly cooldown: number;
  /** It is cast on each tick, while it is held. */
  readonly channelled: boolean;
  readonly radius: number;
  /** With an angle, it hits all in a cone. */
  readonly angle: number;
  /** Where a spawner's cast starts, from the caster. */
  readonly muzzle: Vec3;
  readonly muzzleRotation: Quat;
  readonly aimReach: number;
}

type Numbers = 'id' | 'mode' | 'range' | 'speed' | 'radius' | 'angle' | 'aim_reach';
type Durations = Record<'lifetime_ns' | 'cooldown_ns', Integer>;
type TemplateJson = Sparse<
  Record<Numbers, number> & Durations & { name: string; channelled: boolean; muzzle: VecJson; muzzle_rotation: VecJson }
>;

/** Reads what the game shares as `abilities`. */
export function readTemplates(shared: unknown): Template[] {
  const list: TemplateJson[] = Array.isArray(shared) ? shared : [];
  return list.map((json) => ({
    id: json.id ?? 0,
    name: json.name ?? '',
    mode: MODES[json.mode ?? 0] ?? 'Self',
    range: json.range ?? 0,
    speed: json.speed ?? 0,
    lifetime: Number(json.lifetime_ns ?? 0) / 1e9,
    cooldown: Number(json.cooldown_ns ?? 0) / 1e9,
    channelled: json.channelled ?? false,
    radius: json.radius ?? 0,
    angle: json.angle ?? 0,
    muzzle: toVec3(json.muzzle),
    muzzleRotation: normalise({ ...toVec3(json.muzzle_rotation), w: json.muzzle_rotation?.W ?? 0 }),
    aimReach: json.aim_reach ?? 0,
  }));
}
