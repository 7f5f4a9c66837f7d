import assert from 'node:assert/strict';
import { test } from 'node:test';
import { fromYaw, multiply, type Quat, wrapAngle, yawOf } from '../src/math.js';
import { frameYaw, retrim } from '../src/world/riding.js';

const DEGREE = Math.PI / 180;
const pitched = (degrees: number): Quat => ({ x: -Math.sin((degrees * DEGREE) / 2), y: 0, z: 0, w: Math.cos((degrees * DEGREE) / 2) });
const rolled = (degrees: number): Quat => ({ x: 0, y: 0, z: Math.sin((degrees * DEGREE) / 2), w: Math.cos((degrees * DEGREE) / 2) });

test("a predicted mount's frame turns smoothly through a loop, and follows the nose when level", () => {
  for (const lean of [0, 3, -3, 20]) {
    for (const roll of [0, 30, 90, 180]) {
      let trim = 0;
      let before = 1;
      for (let pitch = 0; pitch <= 360; pitch++) {
        const rotation = [fromYaw(1), rolled(lean), pitched(pitch), rolled(roll)].reduce(multiply);
        trim = retrim(rotation, trim);
        const heading = frameYaw(rotation, trim);
        const where = `lean ${lean}, roll ${roll}, pitch ${pitch}`;
        assert(Math.abs(wrapAngle(heading - before)) < 8 * DEGREE, where);
        if (pitch % 180 < 45) assert.equal(heading, yawOf(rotation), where);
        before = heading;
      }
    }
  }
});
