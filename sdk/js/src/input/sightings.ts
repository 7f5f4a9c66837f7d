import { add, clamp, dot, length, rotate, scale, sub, unit } from '../math.js';
import type { Aim } from '../types.js';
import type { Sighting } from '../wire/inputs.js';
import { TICK } from '../world/clock.js';
import type { Held } from '../world/entity.js';
import { Point } from '../world/path.js';

const NEAR_METRES = 10;
const MAX_SIGHTINGS = 6;

/** Says how the entities nearest an aim are drawn, so that the server can judge it by the same picture. */
export function sight(entities: ReadonlyMap<bigint, Held>, avatar: Held | undefined, aim: Aim, view: number): Sighting[] {
  const direction = unit(aim.direction);
  const near: { entity: Held; distance: number }[] = [];
  for (const entity of entities.values()) {
    const { shape } = entity;
    if (!shape || entity === avatar || entity.quiet || (avatar && entity.space !== avatar.space)) continue;
    const { position, rotation } = entity.pose;
    const centre = sub(add(position, rotate(rotation, shape.centre)), aim.from);
    const along = clamp(dot(centre, direction), 0, aim.length);
    const distance = length(sub(centre, scale(direction, along))) - length(shape.half) - shape.radius;
    if (distance <= NEAR_METRES + (aim.radius ?? 0)) near.push({ entity, distance });
  }
  near.sort((a, b) => a.distance - b.distance);
  let named = new Set<Held>();
  for (const { entity } of near) {
    // A rider's pose is drawn from its mount's, so those go together or not at all.
    const more = new Set(named);
    for (let e: Held | undefined = entity; e; e = e.mount) if (entities.get(e.id) === e) more.add(e);
    if (more.size > MAX_SIGHTINGS) break;
    named = more;
  }
  return [...named].map(({ slot, track }) => {
    const { fromTick, ticksToNext, span } = track.drawn(new Point());
    const { x, y, z, yaw } = track.offset;
    return [slot, view - track.time, Math.floor(view / TICK) - fromTick, ticksToNext, span, x, y, z, yaw];
  });
}
