/** A point or a direction, in metres. Y is up. */
export interface Vec3 {
  x: number;
  y: number;
  z: number;
}

/** A rotation, as a unit quaternion. */
export interface Quat {
  x: number;
  y: number;
  z: number;
  w: number;
}

export const ZERO: Readonly<Vec3> = { x: 0, y: 0, z: 0 };
export const FORWARD: Readonly<Vec3> = { x: 0, y: 0, z: 1 };

export const clamp = (n: number, low: number, high: number): number => Math.max(low, Math.min(n, high));
export const copy = (v: Vec3): Vec3 => ({ x: v.x, y: v.y, z: v.z });
export const add = (a: Vec3, b: Vec3): Vec3 => ({ x: a.x + b.x, y: a.y + b.y, z: a.z + b.z });
export const sub = (a: Vec3, b: Vec3): Vec3 => ({ x: a.x - b.x, y: a.y - b.y, z: a.z - b.z });
export const scale = (v: Vec3, by: number): Vec3 => ({ x: v.x * by, y: v.y * by, z: v.z * by });
export const dot = (a: Vec3, b: Vec3): number => a.x * b.x + a.y * b.y + a.z * b.z;
export const length = (v: Vec3): number => Math.sqrt(dot(v, v));
export const lerp = (a: Vec3, b: Vec3, t: number): Vec3 => add(a, scale(sub(b, a), t));

/** The same direction with a length of 1, or zero if it has none. */
export function unit(v: Vec3): Vec3 {
  const size = length(v);
  return size > 0 ? scale(v, 1 / size) : copy(ZERO);
}

/** The same angle, from −π to π. */
export function wrapAngle(angle: number): number {
  return Math.abs(angle) <= Math.PI ? angle : angle - 2 * Math.PI * Math.round(angle / (2 * Math.PI));
}

export const fromYaw = (yaw: number): Quat => ({ x: 0, y: Math.sin(yaw / 2), z: 0, w: Math.cos(yaw / 2) });
export const yawOf = (q: Quat): number => Math.atan2(2 * (q.x * q.z + q.w * q.y), 1 - 2 * (q.x * q.x + q.y * q.y));

/** All zeros stand for no rotation. */
export function normalise(q: Quat): Quat {
  const size = Math.sqrt(dot(q, q) + q.w * q.w);
  return size > 0 ? { x: q.x / size, y: q.y / size, z: q.z / size, w: q.w / size } : fromYaw(0);
}

/** The rotation `b`, and then `a`. */
export function multiply(a: Quat, b: Quat): Quat {
  return {
    x: a.w * b.x + a.x * b.w + a.y * b.z - a.z * b.y,
    y: a.w * b.y - a.x * b.z + a.y * b.w + a.z * b.x,
    z: a.w * b.z + a.x * b.y - a.y * b.x + a.z * b.w,
    w: a.w * b.w - dot(a, b),
  };
}

export function rotate(q: Quat, v: Vec3): Vec3 {
  return copy(multiply(multiply(q, { ...copy(v), w: 0 }), { ...scale(q, -1), w: q.w }));
}

/** The rotation that turns +Z to a direction, with no roll. */
export function facing(direction: Vec3): Quat {
  const pitch = -Math.atan2(direction.y, Math.hypot(direction.x, direction.z));
  return multiply(fromYaw(Math.atan2(direction.x, direction.z)), { x: Math.sin(pitch / 2), y: 0, z: 0, w: Math.cos(pitch / 2) });
}

/** Goes from `a` to `b` the short way round. */
export function lerpRotation(a: Quat, b: Quat, t: number): Quat {
  const share = dot(a, b) + a.w * b.w < 0 ? -t : t;
  return normalise({ ...add(scale(a, 1 - t), scale(b, share)), w: a.w * (1 - t) + b.w * share });
}
