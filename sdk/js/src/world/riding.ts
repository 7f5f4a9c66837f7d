import { add, clamp, fromYaw, multiply, type Quat, type Vec3, wrapAngle, yawOf } from '../math.js';
import type { Pose } from '../types.js';

/** The number of the frame that a pose is in, which changes with its mount. The lower bits count teleports. */
export const frameOf = (jumps: number): number => jumps >> 5;

const DEGREE = Math.PI / 180;
const LOCKED_PITCH = 45 * DEGREE;
const FREE_PITCH = 80 * DEGREE;
const MOST_STRAY = 150 * DEGREE;

/** How far a rotation turns about Y. */
const twist = (q: Quat): number => 2 * Math.atan2(q.y, q.w);

/** Converts an update's yaw, which for a whole rotation is its trim. */
export const trimOf = (yaw: number): number => (yaw * Math.PI) / 512;

/**
 * The heading of the frame of a mount with a whole rotation. It is that of the nose, which flips at the vertical, so the
 * heading of a steep mount may stray from it. `trim` is the server's record of how far, in radians.
 */
export function frameYaw(q: Quat, trim: number): number {
  const nose = yawOf(q);
  const pitch = Math.asin(Math.min(1, Math.abs(2 * (q.y * q.z - q.w * q.x))));
  if (pitch <= LOCKED_PITCH) return nose;
  const freedom = Math.min(1, (pitch - LOCKED_PITCH) / (FREE_PITCH - LOCKED_PITCH));
  const middle = MOST_STRAY - Math.PI;
  const stray = middle + wrapAngle(twist(q) + trim - nose - middle);
  return wrapAngle(nose + clamp(stray, freedom * (MOST_STRAY - 2 * Math.PI), freedom * MOST_STRAY));
}

/** The trim that a mount has once it has turned to a rotation. */
export const retrim = (q: Quat, trim: number): number => wrapAngle(frameYaw(q, trim) - twist(q));

/** Turns a pose on a mount into one in the world. A mount's frame is upright, however it tilts, and faces `heading`. */
export function carry(mount: Pose, heading: number, rider: Pose): Pose {
  const sin = Math.sin(heading);
  const cos = Math.cos(heading);
  const turn = ({ x, y, z }: Vec3): Vec3 => ({ x: x * cos + z * sin, y, z: z * cos - x * sin });
  return {
    position: add(mount.position, turn(rider.position)),
    velocity: add(mount.velocity, turn(rider.velocity)),
    yaw: wrapAngle(heading + rider.yaw),
    rotation: multiply(fromYaw(heading), rider.rotation),
  };
}
