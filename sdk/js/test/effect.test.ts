import assert from 'node:assert/strict';
import { test } from 'node:test';
import { makeEffect, startOf } from '../src/abilities/effect.js';
import { MODES, type Mode } from '../src/abilities/messages.js';
import { readTemplates } from '../src/abilities/templates.js';
import { AbilityParser, type Entity, ProtocolError, type Vec3 } from '../src/index.js';
import { fromYaw, length, sub } from '../src/math.js';
import { fromHex } from './fake.js';

const caster = {
  predicted: { position: { x: 10, y: 0, z: 0 }, rotation: fromYaw(Math.PI / 2) },
  shape: { centre: { x: 0, y: 1, z: 0 }, half: { x: 0, y: 0, z: 0.25 }, radius: 0.5 },
} as Entity;

function effectOf(mode: Mode) {
  const json = { mode: MODES.indexOf(mode), speed: 2, lifetime_ns: 2e9, radius: 0.2, muzzle: { Z: 3 }, muzzle_rotation: { Y: 1 } };
  const [template] = readTemplates([json]);
  assert(template);
  const start = startOf(template, caster, { origin: { x: 10, y: 0, z: 0 }, direction: { x: 0, y: 2, z: 0 } }, undefined);
  const cast = { ability: 1, mode, seed: 0, tick: 60, spawnTick: 60, target: 0n, requested: true, start };
  return makeEffect({ ...cast, caster: 1n, predicted: true, template, events: [] }, 60);
}

function assertNear(got: Vec3, [x = 0, y = 0, z = 0]: number[]): void {
  assert(length(sub(got, { x, y, z })) < 1e-9, `${JSON.stringify(got)} is not ${[x, y, z]}`);
}

test('each mode starts where it should', () => {
  const cases: [Mode, position: number[], direction: number[]][] = [
    ['Self', [10, 0, 0], [1, 0, 0]],
    ['PointBlank', [10, 0, 0], [1, 0, 0]],
    ['Target', [10, 2, 0], [1, 0, 0]],
    ['Forward', [11, 1, 0], [1, 0, 0]],
    ['Camera', [10, 1, 0], [0, 1, 0]],
    ['Spawner', [13, 0, 0], [-1, 0, 0]],
    ['SpawnerWithCameraRotation', [13, 0, 0], [-0.6, 0.8, 0]],
  ];
  for (const [mode, position, direction] of cases) {
    assertNear(effectOf(mode).start.position, position);
    assertNear(effectOf(mode).direction, direction);
  }
});

test('a projectile flies for its lifetime', () => {
  const effect = effectOf('Camera');
  assert.equal(effect.length, 4);
  for (const [tick, y, flying] of [
    [57, 1, true],
    [90, 2, true],
    [500, 5, false],
  ] as const) {
    assertNear(effect.at(tick).position, [10, y, 0]);
    assert.equal(effect.at(tick).flying, flying);
  }
});

test('the parser skips too many events, and refuses damage', () => {
  const parse = (hex: string) => new AbilityParser(1n).parse(fromHex(hex), 0);
  assert.deepEqual(parse(`0f010141${'00'.repeat(65 * 4)}1702`), [{ type: 'forgot', ability: 2 }]);
  for (const hex of ['07ffffff', '0401', '1f00']) assert.throws(() => parse(hex), ProtocolError);
});
