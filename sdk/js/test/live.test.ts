import assert from 'node:assert/strict';
import { type TestContext, test } from 'node:test';
import { Abilities, connect, DroppedError, type Effect, NOWHERE, type Refusal, RefusedError, type Vec3 } from '../src/index.js';
import { length, sub, unit } from '../src/math.js';
import { until } from './fake.js';
import { cluster, live, serve, sign, type Town } from './town.js';

const distance = (a: Vec3, b: Vec3) => length(sub(a, b));

async function join(t: TestContext, address: string, name: string, token?: string) {
  const client = await connect<Town>(address, { name, token });
  t.after(() => client.close());
  assert.equal(client.entities.size, 0);
  const abilities = new Abilities(client);
  const casts: Effect[] = [];
  const refusals: Refusal[] = [];
  abilities.on('cast', (effect) => casts.push(effect));
  abilities.on('refused', (refusal) => refusals.push(refusal));
  let ticks = 0;
  client.on('tick', () => ticks++);
  client.predict(['Dead'], (body, fields, input, delta) => {
    if (input.name !== 'Steer' || fields.Dead) return;
    const { X, Z } = input.value;
    const by = (5 * delta) / Math.max(1, Math.hypot(X, Z));
    body.move({ x: X * by, y: 0, z: Z * by });
  });
  await until(`${name} can cast`, () => client.avatar && abilities.known(client.avatar.id).size > 0, client);
  const me = () => {
    const { avatar } = client;
    assert(avatar?.kind === 'Player');
    return avatar;
  };
  const pass = (count: number) => {
    const end = ticks + count;
    return until(`${count} ticks pass`, () => ticks >= end, client);
  };
  return { client, abilities, casts, refusals, me, pass };
}

async function pair(t: TestContext) {
  const { address } = await serve(t);
  const ada = await join(t, address, 'Ada');
  const bob = await join(t, address, 'Bob');
  const both = (what: string, condition: () => unknown) => until(what, condition, ada.client, bob.client);
  await both('they see each other', () => ada.client.entities.has(bob.me().id) && bob.client.entities.has(ada.me().id));
  return { ada, bob, both };
}

test('joins, and is told when the server stops', live, async (t) => {
  const server = await serve(t);
  await assert.rejects(connect(server.address, { name: 'x'.repeat(65) }), /cannot join/);
  const { client, me } = await join(t, `http://${server.address}/`, 'Ada');
  assert.deepEqual([client.state, client.transport, client.tickRate], ['connected', 'websocket', 60]);
  assert.deepEqual([me().fields.Name, me().owned], ['Ada', true]);
  assert(Math.abs(client.timeOf(client.tick).getTime() - Date.now()) < 600_000);
  await until('others move', () => client.stats.updates > 100, client);

  // @ts-expect-error
  assert.throws(() => client.setInput('Steer', { X: 'east' }), /Steer\.X must be a number/);
  // @ts-expect-error
  assert.throws(() => client.predict(['Mana'], () => {}), /Mana/);

  let error: unknown;
  client.on('close', (reason) => (error = reason));
  await server.stop();
  await until('it closes', () => client.state === 'closed', client);
  assert(error instanceof DroppedError);
});

for (const conditions of [
  { delayMs: 0, loss: 0 },
  { delayMs: 40, loss: 0.1 },
]) {
  test(`predicts with no further corrections, at ${JSON.stringify(conditions)}`, live, async (t) => {
    const { client, me, pass } = await join(t, (await serve(t)).address, 'Ada');
    Object.assign(client.conditions, conditions);
    // The start is exact only after a correction, and a stalled machine loses inputs, so this waits for one clean run.
    for (let run = 0, before = -1; client.stats.corrections !== before; run++) {
      assert(run < 8, 'the corrections do not stop');
      before = client.stats.corrections;
      const from = me().predicted.position;
      for (const steer of [{ X: 0.3, Z: -0.1 }, { X: -2, Z: 0.7 }, { Z: 1 }]) {
        client.setInput('Steer', steer);
        await pass(25);
      }
      client.setInput(null);
      assert(distance(from, me().predicted.position) > 1);
      await until('the server agrees', () => distance(me().latest.pose.position, me().pose.position) < 0.01, client);
    }
  });
}

test('sees another move, command and leave', live, async (t) => {
  const { ada, bob, both } = await pair(t);
  const seen = ada.client.entities.get(bob.me().id);
  assert(seen?.kind === 'Player');
  const { x } = seen.pose.position;
  bob.client.setInput('Steer', { X: 1 });
  await both('Bob has moved', () => seen.pose.position.x > x + 2 && Math.abs(seen.pose.velocity.x - 5) < 0.2);
  assert(Math.abs(seen.pose.yaw - Math.PI / 2) < 0.01);

  let waved = false;
  ada.client.on('event', (event) => (waved ||= event.name === 'Waved' && event.entity === seen));
  const replies = Promise.all([bob.client.command(seen.id, 'Wave', {}), bob.client.command(seen.id, 'JoinParty', { Party: 7 })]);
  await both('both have run', () => waved && seen.fields.Party === 7);
  assert.deepEqual(await replies, [undefined, undefined]);
  await assert.rejects(ada.client.command(seen.id, 'Wave', {}), RefusedError);

  bob.client.close();
  await both('Bob has left', () => !ada.client.entities.has(seen.id));
});

test('lands a shot, and casts as others see it', live, async (t) => {
  const { ada, bob, both } = await pair(t);
  const seen = ada.client.entities.get(bob.me().id);
  assert(seen);
  const aim = () => ({ origin: ada.me().predicted.position, direction: unit(sub(seen.pose.position, ada.me().predicted.position)) });
  await both('they are near', () => {
    const { x, z } = aim().direction;
    ada.client.setInput('Steer', { X: x, Z: z });
    bob.client.setInput('Steer', { X: -x, Z: -z });
    return distance(aim().origin, seen.pose.position) < 8;
  });
  ada.client.setInput(null);
  bob.client.setInput('Steer', { X: aim().direction.z / 2, Z: -aim().direction.x / 2 });

  let damage = 0;
  bob.client.on('event', (event) => {
    if (event.name === 'Hurt' && event.entity === bob.me() && event.value.By === ada.me().id) damage ||= event.value.Damage;
  });
  // A guard or a monster may be in the way of any one shot.
  for (let shots = 0; damage === 0; shots++) {
    assert(shots < 10, 'the shots miss');
    await ada.pass(45);
    assert(ada.abilities.cast(1, aim()));
  }
  assert.equal(damage, 12);

  await ada.pass(60);
  ada.casts.length = ada.refusals.length = 0;
  ada.abilities.cast(2, aim());
  const tooSoon = ada.abilities.cast(2, aim());
  await both('the second is refused', () => ada.refusals.length > 0);
  assert.deepEqual([ada.refusals[0]?.ability, ada.refusals[0]?.seed], [2, tooSoon?.seed]);

  const shown = () => ada.casts.filter((effect) => effect.caster === ada.me().id && effect !== tooSoon);
  ada.abilities.hold(3, aim);
  await both('the beam has lasted', () => shown().length > 10);
  ada.abilities.release();
  const observed = () => bob.casts.filter((effect) => effect.caster === ada.me().id && effect.ability !== 1);
  await both('Bob has seen them all', () => observed().length >= shown().length);
  for (const [i, own] of shown().entries()) {
    const other = observed()[i];
    assert(other && own.predicted && !other.predicted);
    assert.deepEqual([other.ability, other.seed, other.length], [own.ability, own.seed, own.length]);
    assert(distance(other.start.position, own.start.position) < 0.01 && distance(other.direction, own.direction) < 0.001);
  }
});

test('resumes with the same avatar, and carries on', live, async (t) => {
  const { client, abilities, me, pass } = await join(t, (await serve(t)).address, 'Ada');
  const [id, old] = [client.id, me()];
  let resumed: boolean | undefined;
  client.on('reconnect', (same) => (resumed = same));
  client.setInput('Steer', { X: 1 });
  await pass(10);
  client.drop();
  assert.deepEqual([client.state, client.avatar], ['reconnecting', old]);
  await until('it is back', () => resumed !== undefined && client.avatar && abilities.known(old.id).size > 0, client);
  assert.deepEqual([resumed, client.id, me().id, client.stats.reconnects], [true, id, old.id, 1]);
  const { x } = me().latest.pose.position;
  await until('it walks on', () => me().latest.pose.position.x > x + 1 && me().predicted.position.x > me().latest.pose.position.x, client);
  await client.command(old.id, 'Wave', {});
});

test('joins with a token, and resumes', live, async (t) => {
  const key = 'ab'.repeat(32);
  const { address } = await serve(t, { THRONG_TOKEN_KEY: key });
  await assert.rejects(connect(address, { token: sign('ada', 'cd'.repeat(32)) }), /cannot join/);
  const { client, me } = await join(t, address, 'Ada', sign('ada', key));
  const before = [true, client.id, me().id];
  let resumed: boolean | undefined;
  client.on('reconnect', (same) => (resumed = same));
  client.drop();
  await until('it is back', () => resumed !== undefined && client.avatar, client);
  assert.deepEqual([resumed, client.id, me().id], before);
});

test('an onlooker commands its session, and then holds an entity with no place', live, async (t) => {
  const client = await connect<Town>((await serve(t)).address);
  t.after(() => client.close());
  client.update();
  await assert.rejects(client.sessionCommand('ChooseName', { Name: ' ' }), RefusedError);
  const id: bigint = await client.sessionCommand('ChooseName', { Name: 'Ada' });
  await until('it has that avatar', () => client.avatar?.id === id, client);
  await until('it hears the crier', () => [...client.entities.values()].some((e) => e.kind === 'Crier' && e.space === NOWHERE), client);
});

test('boards the ferry, is predicted on its deck, and gets off', live, async (t) => {
  const { client, me, pass } = await join(t, (await serve(t)).address, 'Ada');
  const findFerry = () => [...client.entities.values()].find((e) => e.kind === 'Ferry');
  await until('it sees the ferry', findFerry, client);
  const ferry = findFerry();
  assert(ferry);
  const aboard = () => sub(me().pose.position, ferry.pose.position);
  const steerIn = () => client.setInput('Steer', { X: -aboard().x, Z: -aboard().z });
  const chase = (metres: number) => () => {
    steerIn();
    return length(aboard()) < metres;
  };
  await until('it is near', chase(8), client);
  client.setInput(null);
  await client.command(ferry.id, 'Board', {});
  await until('it rides', () => me().mount === ferry, client);
  for (let run = 0, before = -1; client.stats.corrections !== before; run++) {
    assert(run < 8, 'the corrections do not stop');
    before = client.stats.corrections;
    await until('it is amidships', chase(1), client);
    client.setInput('Steer', { X: 1 });
    await pass(25);
    client.setInput(null);
    await pass(20);
  }
  const [stood, from] = [aboard(), { ...me().pose.position }];
  await until('it is carried', () => distance(me().pose.position, from) > 1, client);
  assert(distance(aboard(), stood) < 0.01);
  await client.command(me().id, 'Dismount', {});
  await until('it stands', () => !me().mount, client);
  assert(length(aboard()) < 10);
});

test('falls back to WebSocket if WebTransport is never ready', live, async (t) => {
  let closed = 0;
  class Blocked {
    ready = new Promise(() => {});
    closed = this.ready;
    close = () => closed++;
  }
  Object.assign(globalThis, { WebTransport: Blocked });
  t.after(() => Reflect.deleteProperty(globalThis, 'WebTransport'));
  const { client } = await join(t, (await serve(t)).address, 'Ada');
  assert.deepEqual([client.transport, closed], ['websocket', 1]);
});

test('moves off a closing gateway without losing a command, and outlives a killed one', live, async (t) => {
  const { address, gateways } = await cluster(t);
  const { client, me, pass } = await join(t, address, 'Ada');
  const [session, avatar] = [client.id, me().id];
  const results: Promise<unknown>[] = [];
  const sending = setInterval(() => results.push(client.command(avatar, 'JoinParty', { Party: results.length + 1 })), 10);
  t.after(() => clearInterval(sending));
  const [first, second, third] = gateways.values();
  assert(first && second && third);
  process.kill(first, 'SIGTERM');
  await until('it has moved', () => client.stats.reconnects === 1 && client.avatar, client);
  clearInterval(sending);
  await until('the last command has run', () => me().fields.Party === results.length, client);
  await Promise.all(results);

  // Whichever of the two it is at, it must then find the one that is left.
  process.kill(second, 'SIGKILL');
  await pass(30);
  client.drop();
  await until('it has resumed', () => client.stats.reconnects > 1 && client.state === 'connected' && client.avatar, client);
  assert.deepEqual([client.id, me().id], [session, avatar]);
});
