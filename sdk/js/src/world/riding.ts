import { add, fromYaw, multiply, type Vec3, wrapAngle } from '../math.js';
import type { Pose } from '../types.js';

/** The number of the frame that a pose is in, which changes with its mount. The lower bits count teleports. */
export const frameOf = (jumps: number): number => jumps >> 5;

/** Turns a pose on a mount into one in the world. A mount's frame is upright, however it tilts. */
export function carry(mount: Pose, rider: Pose): Pose {
  const sin = Math.sin(mount.yaw);
  const cos = Math.cos(mount.yaw);
  const turn = ({ x, y, z }: Vec3): Vec3 => ({ x: x * cos + z * sin, y, z: z * cos - x * sin });
  return {
    position: add(mount.position, turn(rider.position)),
    velocity: add(mount.velocity, turn(rider.velocity)),
    yaw: wrapAngle(mount.yaw + rider.yaw),
    rotation: multiply(fromYaw(mount.yaw), rider.rotation),
  };
}
