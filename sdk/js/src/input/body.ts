import { add, copy, fromYaw, normalise, type Quat, type Vec3, wrapAngle, yawOf } from '../math.js';
import type { Body } from '../types.js';

/** A predicted pose. Its parts are replaced and never changed, so an earlier state may share them. */
export class PredictedBody implements Body {
  constructor(
    public position: Vec3,
    public yaw: number,
    public rotation: Quat,
  ) {}

  move(by: Vec3): void {
    this.position = add(this.position, by);
    if (by.x !== 0 || by.z !== 0) this.setYaw(Math.atan2(by.x, by.z));
  }

  setPosition(position: Vec3): void {
    this.position = copy(position);
  }

  setYaw(yaw: number): void {
    this.yaw = wrapAngle(yaw);
    this.rotation = fromYaw(this.yaw);
  }

  setRotation(rotation: Quat): void {
    this.rotation = normalise(rotation);
    this.yaw = yawOf(this.rotation);
  }
}
