import { add, clamp, FORWARD, facing, multiply, rotate, scale, sub, unit, type Vec3, ZERO } from '../math.js';
import type { Aim, Entity } from '../types.js';
import type { Cast } from './messages.js';
import type { Template } from './templates.js';

/** Where a player aims: usually from the camera, along its view. */
export interface CastAim {
  origin: Vec3;
  direction: Vec3;
  /** An entity's id. */
  target?: bigint;
}

/** A cast, with all that is needed to show it. */
export interface Effect extends Cast {
  /** The id of the entity that cast it. */
  readonly caster: bigint;
  /** It is the avatar's own, shown before the server has run it. */
  readonly predicted: boolean;
  readonly template: Template;
  /** The game's own events that are crafted into the ability. */
  readonly events: readonly number[];
  /** The way that it goes, with a length of 1. */
  readonly direction: Vec3;
  /** How far it reaches from its start, if nothing stops it. */
  readonly length: number;
  /** Where it is at a tick, such as the client's `drawnTick`. Only a projectile is `flying`, until its lifetime is over. */
  at(tick: number): { position: Vec3; flying: boolean };
}

const reachOf = ({ speed, lifetime, range }: Template): number => (speed > 0 ? speed * lifetime : range);

function lengthOf(template: Template): number {
  if (template.speed === 0 && template.mode === 'Self') return 0;
  // An instant ability's range counts from the camera, a metre before its start.
  if (template.speed === 0 && template.mode === 'Camera') return template.range - 1;
  return template.speed === 0 && template.mode === 'Target' ? template.radius : reachOf(template);
}

export function makeEffect(facts: Omit<Effect, 'direction' | 'length' | 'at'>, tickRate: number): Effect {
  const { start, spawnTick, template } = facts;
  const direction = rotate(start.rotation, FORWARD);
  return {
    ...facts,
    direction,
    length: lengthOf(template),
    at(tick) {
      const seconds = (tick - spawnTick) / tickRate;
      const flown = template.speed * clamp(seconds, 0, template.lifetime);
      return { position: add(start.position, scale(direction, flown)), flying: template.speed > 0 && seconds < template.lifetime };
    },
  };
}

/** Where the server will start a cast. */
export function startOf(template: Template, caster: Entity, aim: CastAim, target: Entity | undefined): Cast['start'] {
  const { position, rotation } = caster.predicted;
  const fromCaster = (offset: Vec3) => add(position, rotate(rotation, offset));
  switch (template.mode) {
    case 'Self':
    case 'PointBlank':
      return { position, rotation };
    case 'Target':
      return { position: target ? { ...target.pose.position } : add(aim.origin, aim.direction), rotation };
    case 'Forward': {
      const { centre, half, radius } = caster.shape ?? { centre: ZERO, half: ZERO, radius: 0 };
      return { position: fromCaster(add(centre, scale(FORWARD, half.z + radius + template.radius + 0.05))), rotation };
    }
    case 'Camera':
      return { position: add(aim.origin, unit(aim.direction)), rotation: facing(aim.direction) };
    case 'Spawner':
      return { position: fromCaster(template.muzzle), rotation: multiply(rotation, template.muzzleRotation) };
    case 'SpawnerWithCameraRotation': {
      const muzzle = fromCaster(template.muzzle);
      return { position: muzzle, rotation: facing(sub(add(aim.origin, scale(unit(aim.direction), reachOf(template))), muzzle)) };
    }
  }
}

/** What an effect may hit: all around its start, a cone's worth, or what lies along its way. */
export function pathOf({ template, start, direction, length }: Effect): Aim {
  const from = start.position;
  const around = template.speed === 0 && (template.mode === 'PointBlank' || template.mode === 'Target');
  if (around) return { from, direction, length: 0, radius: length };
  return { from, direction, length, radius: template.angle > 0 ? length : template.radius };
}
