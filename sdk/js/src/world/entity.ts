import { normalise, yawOf } from '../math.js';
import type { EntityOf, Pose, Shape } from '../types.js';
import { signed } from '../wire/bytes.js';
import type { Kind } from '../wire/welcome.js';
import { TICK } from './clock.js';
import { Point } from './path.js';
import { carry, frameYaw, trimOf } from './riding.js';
import type { Track } from './track.js';

/** The space of an entity that has no place, such as a guild. */
export const NOWHERE = '(nowhere)';

const point = new Point();

function newPose(): Pose {
  return { position: { x: 0, y: 0, z: 0 }, velocity: { x: 0, y: 0, z: 0 }, yaw: 0, rotation: { x: 0, y: 0, z: 0, w: 1 } };
}

/** An entity that the client holds. The game sees it as an `Entity`. */
export class Held implements EntityOf<string, Record<string, unknown>> {
  readonly kind: string;
  readonly shape: Shape | undefined;
  readonly fields: Record<string, unknown> = {};
  mount: Held | undefined;
  /** Takes the track's place while this is a predicted avatar. Like the track, it is in the mount's frame. */
  prediction: { readonly drawn: Pose; readonly exact: Pose; readonly trim: number; restart(): void } | undefined;

  readonly #pose = newPose();
  #version = -1;

  constructor(
    readonly id: bigint,
    readonly schema: Kind,
    readonly owned: boolean,
    public space: string,
    readonly slot: number,
    /** The tick of its Enter, before which updates for its slot are another's. */
    readonly enteredAt: number,
    readonly track: Track,
    readonly tickRate: number,
  ) {
    this.kind = schema.name;
    this.shape = schema.shape;
  }

  get gap(): number {
    return this.track.promised;
  }

  get quiet(): boolean {
    return this.track.promised === 0;
  }

  get drawnTick(): number {
    return this.track.time / TICK;
  }

  get pose(): Pose {
    return this.mount ? this.mount.#carryDrawn(this.#drawn()) : this.#drawn();
  }

  get latest(): { pose: Pose; tick: number } {
    const pose = this.mount ? this.mount.#carryLatest(this.latestAboard) : this.latestAboard;
    return { pose, tick: this.track.newest.tick };
  }

  /** The newest pose as it was sent, which is relative to the mount if there is one. */
  get latestAboard(): Pose {
    return this.#convert(point.carry(this.track.newest, 0), newPose());
  }

  get predicted(): Pose {
    if (!this.prediction) return this.latest.pose;
    return this.mount ? this.mount.#carryDrawn(this.prediction.exact) : this.prediction.exact;
  }

  #carryDrawn(rider: Pose): Pose {
    const { pose } = this;
    if (this.schema.rotation !== 'whole') return carry(pose, pose.yaw, rider);
    const trim = this.prediction?.trim ?? trimOf(this.track.drawn(point).yaw / TICK);
    return carry(pose, frameYaw(pose.rotation, trim), rider);
  }

  #carryLatest(rider: Pose): Pose {
    const { pose } = this.latest;
    if (this.schema.rotation !== 'whole') return carry(pose, pose.yaw, rider);
    return carry(pose, frameYaw(pose.rotation, trimOf(this.track.newest.yaw)), rider);
  }

  #drawn(): Pose {
    if (this.prediction) return this.prediction.drawn;
    if (this.#version !== this.track.version) {
      this.#version = this.track.version;
      this.#convert(this.track.drawn(point), this.#pose);
    }
    return this.#pose;
  }

  #convert(from: Point, pose: Pose): Pose {
    const { position, velocity, rotation } = pose;
    const { step } = this.schema;
    const speed = (step * this.tickRate) / 16;
    position.x = (from.x / TICK) * step;
    position.y = (from.y / TICK) * step;
    position.z = (from.z / TICK) * step;
    velocity.x = from.vx * speed;
    velocity.y = from.vy * speed;
    velocity.z = from.vz * speed;
    if (this.schema.rotation === 'whole') {
      pose.yaw = yawOf(Object.assign(rotation, normalise({ x: from.qx, y: from.qy, z: from.qz, w: from.qw })));
    } else {
      pose.yaw = (signed(from.yaw, 18) * Math.PI) / 2 ** 17;
      rotation.y = Math.sin(pose.yaw / 2);
      rotation.w = Math.cos(pose.yaw / 2);
    }
    return pose;
  }
}
