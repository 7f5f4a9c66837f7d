import assert from 'node:assert/strict';
import { type TestContext, test } from 'node:test';
import { connect, DroppedError, ProtocolError, RefusedError, UnknownOutcomeError } from '../src/index.js';
import { sight } from '../src/input/sightings.js';
import { goodbye } from '../src/net/link.js';
import { utf8 } from '../src/wire/bytes.js';
import { enter, fakeClient, message, seat, until } from './fake.js';

async function start(t: TestContext, welcome?: object) {
  const made = await fakeClient(welcome);
  const { client } = made;
  t.after(() => client.close());
  const heard: unknown[] = [];
  client.on('enter', (entity) => heard.push(`enter ${entity.id}`));
  client.on('leave', (entity) => heard.push(`leave ${entity.id}`));
  client.on('event', (event) => heard.push(event.value));
  client.on('lost', () => heard.push('lost'));
  client.on('reconnect', (resumed) => heard.push(`reconnect ${resumed}`));
  client.on('close', (error) => heard.push(error ?? 'close'));
  return { ...made, heard };
}

const bell = (text: string) => message(10).uvarint(0).blob(utf8(text));
const resumable = { resume: 'secret', resume_ms: 60_000 };

test('nothing is told before the first update, but the connection is kept alive', async (t) => {
  const { client, server, heard } = await start(t);
  server.say(enter(0, 5n), message(200), bell('ding'));
  await until('it has kept alive for a while', () => server.sent.length > 5);
  assert.deepEqual([heard, client.entities.size], [[], 0]);
  client.update();
  assert.deepEqual(heard, ['enter 5', 'ding']);
});

test('it updates itself when frames stop', async (t) => {
  const { client, server, heard } = await start(t);
  client.update();
  server.say(bell('ding'));
  await until('the event is told', () => heard.length > 0);
});

test('listeners may throw, update and close', async (t) => {
  const { client, server, heard } = await start(t);
  const logged = t.mock.method(console, 'error', () => {});
  client.on('enter', () => assert.fail('a bug in the game'));
  client.on('enter', () => client.update());
  client.on('event', () => client.close());
  server.say(enter(0, 5n), enter(1, 6n), bell('ding'));
  client.update();
  client.update();
  assert.deepEqual(heard, ['enter 5', 'enter 6', 'ding', 'close']);
  assert.equal(logged.mock.callCount(), 2);
  assert.equal(server.sent.filter((packet) => packet[0] === 8).length, 3);
});

test('a goodbye is final, even if the transport then ends', async (t) => {
  const { client, server, heard } = await start(t, resumable);
  client.update();
  server.onPacket?.(goodbye('kicked'));
  server.onEnd?.();
  client.update();
  assert.deepEqual(heard, [new DroppedError('kicked')]);
});

test('a long goodbye is cut between letters', async (t) => {
  for (const padding of ['', 'x', 'xx', 'xxx']) {
    const { client, server, heard } = await start(t);
    client.update();
    server.onPacket?.(goodbye(padding + '🙂'.repeat(1000)));
    client.update();
    assert.deepEqual(heard, [new DroppedError(padding + '🙂'.repeat(Math.floor((1099 - padding.length) / 4)))]);
  }
});

test('a damaged message closes the client', async (t) => {
  const damaged = [
    message(1),
    message(4).u8(1),
    enter(0, 6n),
    enter(1, 5n),
    enter(1, 6n, 7n),
    enter(1, 6n, 6n),
    message(5).u8(9),
    message(6).u8(0).u8(1),
    message(10).u8(3),
  ];
  for (const bad of damaged) {
    const { client, server, heard } = await start(t, resumable);
    server.say(enter(0, 5n), bad);
    client.update();
    assert.equal(client.state, 'closed');
    assert(heard.at(-1) instanceof ProtocolError);
  }
});

test('noise is either read or a protocol error', async (t) => {
  let seed = 1;
  const random = (below: number) => {
    seed = (seed * 48271) % 2147483647;
    return seed % below;
  };
  for (let round = 0; round < 1000; round++) {
    const { client, server, heard } = await start(t);
    server.say(enter(0, 5n));
    const noise = Uint8Array.from({ length: random(24) }, () => random(random(2) ? 256 : 3));
    if (round % 2) server.say(message(random(17)).bytes(noise));
    else server.link.flush(performance.now(), noise, true);
    client.update();
    client.close();
    assert(heard.at(-1) === 'close' || heard.at(-1) instanceof ProtocolError, String(heard.at(-1)));
  }
});

test('commands settle by their numbers', async (t) => {
  const { client, server } = await start(t);
  const roll = () => client.command(5n, 'Roll', {});
  await assert.rejects(client.command(5n, 'Rol', {}), /Rol is unknown to the server; there are: Roll/);
  const results = Promise.allSettled([roll(), roll(), roll(), roll()]);
  const result = (number: number, outcome: number) => message(12).uvarint(number).u8(outcome);
  server.say(result(2, 2).bytes(utf8('crash')), result(0, 0).u8(1), result(1, 1).bytes(utf8('no')));
  client.update();
  client.close();
  assert.deepEqual(
    (await results).map((each) => (each.status === 'fulfilled' ? each.value : each.reason)),
    [true, new RefusedError('no'), new UnknownOutcomeError('crash'), new UnknownOutcomeError('the client closed')],
  );
  await assert.rejects(roll(), RefusedError);
});

test('actions wait their turn, and are not standing inputs', async (t) => {
  const { client } = await start(t);
  assert.throws(() => client.setInput('Jump', {}), /use act/);
  assert.throws(() => client.act('Steer', {}), /use setInput/);
  assert.deepEqual(
    Array.from({ length: 5 }, () => client.act('Jump', {})),
    [true, true, true, true, false],
  );
  const waiting: number[] = [];
  client.on('tick', () => waiting.push(client.waitingActions));
  await until('they have gone', () => waiting.length > 4, client);
  assert.deepEqual(waiting.slice(0, 5), [4, 3, 2, 1, 0]);
});

test('a correction is replayed, and blended unless it is a jump', async (t) => {
  const { client, server } = await start(t);
  const steps: [string, number][] = [];
  const fields = client.predict<{ Fuel: number }>(['Fuel'], (body, fields, input, delta) => {
    steps.push([input.name, delta]);
    if (input.name !== 'Steer') return;
    body.move({ x: 1, y: 0, z: 0 });
    fields.Fuel += 1;
  });
  server.say(message(11).id(5n), enter(0, 5n));
  client.update();
  client.setInput('Steer', {});
  client.act('Jump', {});
  await until('it has moved', () => fields.Fuel > 4, client);
  assert.deepEqual(steps.slice(0, 2), [
    ['Jump', 0],
    ['Steer', 1 / 60],
  ]);

  const correct = (input: number, z: number, jumps: number, mask = 1) => {
    const correction = message(14).id(5n).u16(input);
    for (const n of [input + 1, 0, z, 0, 0, 0, 0, 1]) correction.float(n, 64);
    server.say(
      correction
        .u8(jumps)
        .uvarint(mask)
        .float(input + 101, 32),
    );
    client.update();
  };
  const { avatar } = client;
  assert(avatar);
  correct(0, 50, 0, 3);
  assert.equal(client.stats.corrections, 0);
  correct(0, 10, 0);
  assert.deepEqual(avatar.predicted.position, { x: fields.Fuel - 100, y: 0, z: 10 });
  assert.equal(avatar.pose.position.z, 0);
  await until('it has blended', () => avatar.pose.position.z === 10, client);
  correct(1, 20, 1);
  assert.equal(avatar.pose.position.z, 20);
});

test('prediction starts again in a new frame, and ignores a correction of another', async (t) => {
  const { client, server } = await start(t);
  client.predict([], (body) => body.move({ x: 1, y: 0, z: 0 }));
  server.say(message(11).id(5n), enter(0, 5n), enter(1, 6n));
  client.setInput('Steer', {});
  const x = () => client.avatar?.predicted.position.x ?? 0;
  await until('it has moved', () => x() > 2, client);
  client.setInput(null);
  server.say(...seat(0, 1, 6n));
  client.update();
  assert.deepEqual([client.avatar?.mount?.id, x()], [6n, 0]);
  for (const frame of [0, 1]) {
    const correction = message(14).id(5n).u16(0);
    for (const n of [0, 0, 9, 0, 0, 0, 0, 1]) correction.float(n, 64);
    server.say(correction.u8(frame << 5).uvarint(0));
    client.update();
    assert.equal(client.avatar?.predicted.position.z, 9 * frame);
  }
});

test('a rider and its mount can change places', async (t) => {
  const { client, server } = await start(t);
  server.say(enter(0, 5n), enter(1, 6n, 5n), ...seat(0, 1, 6n));
  client.update();
  assert.deepEqual([client.entities.get(5n)?.mount?.id, client.entities.get(6n)?.mount], [6n, undefined]);
});

test('a rider is sighted with its mount, or not at all', async (t) => {
  const { client, server } = await start(t);
  server.say(...[0, 1, 2, 3, 4, 5, 6].map((slot) => enter(slot, BigInt(slot + 1))));
  const aim = { from: { x: 0, y: 0, z: 0 }, direction: { x: 0, y: 0, z: 1 }, length: 5 };
  const sighted = () => {
    client.update();
    return sight(client.entities, undefined, aim, 0).map(([slot]) => slot);
  };
  server.say(...seat(5, 1, 7n));
  assert.deepEqual(sighted(), [0, 1, 2, 3, 4]);
  server.say(...seat(0, 1, 7n));
  assert.deepEqual(sighted(), [0, 6, 1, 2, 3, 4]);
});

test('it resumes, trying again if it must, and keeps entities until the new welcome', async (t) => {
  const { client, server, servers, heard } = await start(t, resumable);
  server.say(enter(0, 5n));
  client.update();
  const unknown = assert.rejects(client.command(5n, 'Roll', {}), UnknownOutcomeError);
  server.onEnd?.();
  await until('it tries', () => servers[1]?.resume === 'secret', client);
  servers[1]?.onEnd?.();
  await until('it tries again', () => servers[2]?.resume === 'secret', client);
  assert.deepEqual([client.state, client.entities.size], ['reconnecting', 1]);
  servers[2]?.welcome({ resumed: true });
  servers[2]?.say(enter(3, 5n));
  await until('it is back', () => client.state === 'connected', client);
  assert.deepEqual(heard, ['enter 5', 'lost', 'leave 5', 'reconnect true', 'enter 5']);
  assert(servers.every(({ sent }) => sent.every((packet) => packet[0] !== 8)));
  await unknown;
});

test('silence ends a session that cannot resume', async (t) => {
  const { client, heard } = await start(t, { timeout_ms: 100 });
  await until('it gives up', () => client.state === 'closed', client);
  assert.match(String(heard), /silent/);
});

test('a client that is never updated holds back only so much', async (t) => {
  const { client, server, servers, heard } = await start(t, resumable);
  for (let i = 0; i < 5000; i++) server.say(bell('x'.repeat(900)));
  await until('it reconnects', () => servers.length > 1, client);
  assert.deepEqual(heard, ['lost']);
});

test('connect explains what is wrong', async (t) => {
  await assert.rejects(connect('ws://127.0.0.1:1'), /HOST:PORT or an http\(s\) URL/);
  await assert.rejects(connect('127.0.0.1:1', { signal: AbortSignal.abort() }), { name: 'AbortError' });
  await assert.rejects(connect('127.0.0.1:1', { transport: 'webtransport' }), /no WebTransport/);
  const { WebSocket } = globalThis;
  t.after(() => Object.assign(globalThis, { WebSocket }));
  Object.assign(globalThis, { WebSocket: undefined });
  await assert.rejects(connect('127.0.0.1:1'), /--experimental-websocket/);
});

test('a field that the server lacks is refused at any depth, in each sort of message', async (t) => {
  const lot = { sort: 'struct', fields: [{ name: 'Cost', type: { sort: 'int', bits: 32 } }] };
  const fields = [
    { name: 'One', type: lot },
    { name: 'Pair', type: { sort: 'array', len: 2, elem: lot } },
    { name: 'Many', type: { sort: 'slice', elem: lot } },
    { name: 'ByName', type: { sort: 'map', key: { sort: 'string' }, elem: lot } },
    { name: 'Empty', type: { sort: 'struct' } },
  ];
  const type = { sort: 'struct', fields };
  const inputs = [
    { name: 'Walk', type },
    { name: 'Jump', type, action: true },
  ];
  const { client } = await start(t, { schema: { inputs, commands: [{ name: 'Sell', type }] } });
  const wrong = { Price: 500 };
  const cases: [object, string][] = [
    [wrong, 'Price'],
    [{ One: wrong }, 'One.Price'],
    [{ Pair: [{}, wrong] }, 'Pair[1].Price'],
    [{ Many: [wrong] }, 'Many[0].Price'],
    [{ ByName: new Map([['sword', wrong]]) }, 'ByName[sword].Price'],
    [{ Empty: wrong }, 'Empty.Price'],
  ];
  for (const [value, path] of cases) {
    const namesField = (error: Error) => error.message.includes(`.${path} is not a field`);
    assert.throws(() => client.setInput('Walk', value), namesField);
    assert.throws(() => client.act('Jump', value), namesField);
    await assert.rejects(client.command(5n, 'Sell', value), namesField);
    await assert.rejects(client.sessionCommand('Sell', value), namesField);
  }
});
