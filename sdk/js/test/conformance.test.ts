import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { test } from 'node:test';
import { MODES } from '../src/abilities/messages.js';
import { GameClient } from '../src/client.js';
import { type AbilityMessage, AbilityParser, type Entity, type Pose, ProtocolError } from '../src/index.js';
import { FORWARD, rotate, sub, wrapAngle } from '../src/math.js';
import { Connection } from '../src/net/connection.js';
import { Dialler } from '../src/net/dialler.js';
import type { Transport } from '../src/net/transport.js';
import { compact, Reader } from '../src/wire/bytes.js';
import { readChange } from '../src/wire/deltas.js';
import { checkOf, encodeInputs } from '../src/wire/inputs.js';
import { type Field, readValue, type Type, ValueWriter } from '../src/wire/values.js';
import type { Welcome } from '../src/wire/welcome.js';
import type { Held } from '../src/world/entity.js';
import { Point } from '../src/world/path.js';
import { fromHex, toHex } from './fake.js';

const traces = new URL('../../../traces/', import.meta.url);
const load = <T>(name: string): T => JSON.parse(readFileSync(new URL(name, traces), 'utf8'));

interface Frame {
  clock: number;
  packets: string[];
  heard: string[];
  drawn: Record<string, number[]>;
  riders?: Record<string, { mount: string; pose: number[]; latest: number[] }>;
}

function written(list: Field[] | undefined, name: string, value: unknown): string {
  const type = list?.find((field) => field.name === name)?.type;
  assert(type);
  return toHex(new ValueWriter({ finite: false }).value(type, value, name).finish());
}

function record(client: GameClient, welcome: Welcome, heard: string[]): void {
  const fieldsOf = (entity: Entity) => welcome.kinds.find((kind) => kind.name === entity.kind)?.fields;
  client.on('enter', (entity) => heard.push(`enter ${entity.id} ${entity.kind}`));
  client.on('change', (entity, name) => heard.push(`field ${entity.id} ${name} ${written(fieldsOf(entity), name, entity.fields[name])}`));
  client.on('chunk', ({ entity, stream, keyframe, data }) => heard.push(`chunk ${entity.id} ${stream} ${keyframe} ${toHex(data)}`));
  client.on('event', ({ entity, name, value }) => heard.push(`event ${entity?.id ?? 0} ${name} ${written(welcome.events, name, value)}`));
  client.on('leave', (entity) => heard.push(`leave ${entity.id}`));
}

function drawn({ track, schema, gap }: Held): number[] {
  const p = track.drawn(new Point());
  return [p.x, p.y, p.z, p.yaw, p.jumps, gap, track.time, ...(schema.rotation === 'whole' ? [p.qx, p.qy, p.qz, p.qw] : [])];
}

/** Sines and cosines differ in their last bits from one library to another. */
function assertPose({ position: p, yaw }: Pose, [x = 0, y = 0, z = 0, wantedYaw = 0]: number[], what: string): void {
  const error = Math.hypot(p.x - x, p.y - y, p.z - z, wrapAngle(yaw - wantedYaw));
  assert(error < 1e-9, `${what} is out by ${error}`);
}

const names = readdirSync(traces).filter((name) => name.endsWith('.trace.json'));
assert(names.length > 0);

for (const name of names) {
  test(name, (t) => {
    const transport: Transport = { name: 'websocket', send() {}, close() {} };
    const dialler = new Dialler(async () => transport);
    const connection = new Connection(transport, '', dialler);
    t.after(() => connection.close());
    const heard: string[] = [];
    let client: GameClient | undefined;
    let clock = 0;
    for (const [i, frame] of load<{ frames: Frame[] }>(name).frames.entries()) {
      clock = frame.clock;
      for (const packet of frame.packets) transport.onPacket?.(fromHex(packet));
      const { welcome } = connection;
      if (welcome && !client) {
        client = new GameClient(dialler, { connection, welcome }, () => clock);
        record(client, welcome, heard);
      }
      client?.update();
      assert.ifError(connection.ending?.error);
      assert.deepEqual({ frame: i, heard: heard.splice(0) }, { frame: i, heard: frame.heard });
      const all = Object.fromEntries([...(client?.entities ?? [])].map(([id, entity]) => [id, drawn(entity)]));
      assert.deepEqual({ frame: i, ...all }, { frame: i, ...frame.drawn });
      for (const [id, entity] of client?.entities ?? []) {
        const rider = frame.riders?.[String(id)];
        assert.equal(entity.mount?.id.toString(), rider?.mount, `the mount of ${id} in frame ${i}`);
        if (!rider) continue;
        assertPose(entity.pose, rider.pose, `the pose of ${id} in frame ${i}`);
        assertPose(entity.latest.pose, rider.latest, `the latest of ${id} in frame ${i}`);
      }
    }
    assert(client);
  });
}

interface InputVector {
  view: number;
  message: string;
  action: string;
  check?: number;
  mask: string;
  sightings: { slot: number; time: number; a: number; b: number; span: number; offset: number[] }[];
}

const vectors = load<{
  values: { bytes: string; text: string; type: Type }[];
  deltas: { about: string; type: Type; before: string; bytes: string; after?: string }[];
  inputs: { bytes: string; first: number; inputs: InputVector[] }[];
  checks: { bytes: string; check: number; kind_rotation: string; number: number; position: number[]; rotation: number[]; yaw: number }[];
  abilities: { bytes: string; caster: string; newest_tick: number; messages: { place?: number[]; way?: number[] }[] }[];
}>('vectors.json');

function text(value: unknown): string {
  if (value instanceof Date) return value.toISOString();
  if (Array.isArray(value) || value instanceof Uint8Array) return `[${Array.from(value, text).join(' ')}]`;
  if (typeof value !== 'object' || value === null) return String(value);
  return `{${(value instanceof Map ? [...value] : Object.entries(value)).map(([key, item]) => `${key}:${text(item)}`).join(' ')}}`;
}

test('vectors of values', () => {
  for (const vector of vectors.values) {
    const value = readValue(new Reader(fromHex(vector.bytes)), vector.type);
    assert.equal(text(value), vector.text);
    const shuffled = value instanceof Map ? new Map([...value].reverse()) : value;
    assert.equal(toHex(new ValueWriter().value(vector.type, shuffled, 'value').finish()), vector.bytes);
  }
});

test('vectors of deltas', () => {
  assert(vectors.deltas.length > 0);
  for (const { about, type, before, bytes, after } of vectors.deltas) {
    const fields = { Value: readValue(new Reader(fromHex(before)), type) };
    const reader = new Reader(fromHex(bytes));
    const apply = () => readChange(reader, fields, { name: 'Value', type }, true);
    if (after === undefined) {
      assert.throws(apply, ProtocolError, about);
      continue;
    }
    assert.equal(apply(), after !== before, about);
    assert.equal(reader.left, 0, about);
    assert.equal(toHex(new ValueWriter({ finite: false }).value(type, fields.Value, 'Value').finish()), after, about);
  }
});

test('vectors of inputs', () => {
  for (const vector of vectors.inputs) {
    const inputs = vector.inputs.map(({ view, message, action, check, mask, sightings }) => ({
      view,
      check,
      message: fromHex(message),
      action: fromHex(action),
      mask: compact(BigInt(mask)),
      sightings: sightings.map((s) => [s.slot, view - s.time, Math.floor(view / 256) - s.a, s.b - s.a, s.span, ...s.offset] as const),
    }));
    assert.equal(toHex(encodeInputs(vector.first, inputs)), vector.bytes);
  }
});

test('vectors of checks', () => {
  for (const { bytes, check, kind_rotation, number, position, rotation, yaw } of vectors.checks) {
    const turn = kind_rotation === 'whole' ? rotation : kind_rotation === 'yaw' ? [yaw] : [];
    assert.equal(checkOf(number, [...position, ...turn], fromHex(bytes)), check);
  }
});

/** A message in the vectors' form: its exact parts, and the numbers of its place and way. */
function asVector(message: AbilityMessage): [object, number[]] {
  const sort = message.type;
  if (sort === 'seed') return [{ sort, seed: message.seed }, []];
  const ability = String(message.ability);
  if (sort === 'forgot') return [{ sort, ability }, []];
  if (sort === 'learned') return [{ sort, ability, template: message.template, events: message.events }, []];
  const { mode, requested, seed, tick, spawnTick, target, start } = message;
  const way = mode === 'Camera' ? rotate(start.rotation, FORWARD) : start.rotation;
  const place = mode === 'Camera' ? sub(start.position, way) : start.position;
  return [
    { sort, ability, mode: MODES.indexOf(mode), requested, seed, server_tick: tick, spawn_tick: spawnTick, target: String(target) },
    [...Object.values(place), ...Object.values(way)],
  ];
}

test('vectors of abilities', () => {
  for (const vector of vectors.abilities) {
    const messages = new AbilityParser(BigInt(vector.caster)).parse(fromHex(vector.bytes), vector.newest_tick).map(asVector);
    assert.equal(messages.length, vector.messages.length);
    for (const [i, { place = [], way = [], ...exact }] of vector.messages.entries()) {
      const [parts, numbers = []] = messages[i] ?? [];
      assert.deepEqual(parts, exact);
      const near = [...place, ...way].every((n, j) => Math.abs(n - (numbers[j] ?? Number.NaN)) < 1e-6);
      assert(near, `${numbers} is not ${place},${way}`);
    }
  }
});
