import assert from 'node:assert/strict';
import { type TestContext, test } from 'node:test';
import { ProtocolError } from '../src/index.js';
import { Reader, Writer } from '../src/wire/bytes.js';
import { readChange } from '../src/wire/deltas.js';
import type { Field, Type } from '../src/wire/values.js';
import { enter, fakeClient, fromHex, message, until } from './fake.js';

const u8: Type = { sort: 'uint', bits: 8 };
const list: Type = { sort: 'slice', elem: u8 };
const bytes: Type = { sort: 'bytes' };
const fields: Field[] = [
  { name: 'Fuel', type: { sort: 'float', bits: 32 } },
  { name: 'Bag', was: ['Sack'], type: { sort: 'struct', fields: [{ name: 'Slots', was: ['Items'], type: list }] } },
];

/** A client whose avatar's `Bag.Slots` is [1, 2]. */
async function start(t: TestContext) {
  const kinds = [{ name: 'Player', step: 0.01, fields }];
  const { client, server } = await fakeClient({ schema: { kinds, inputs: [{ name: 'Use', type: { sort: 'struct' }, action: true }] } });
  t.after(() => client.close());
  server.say(message(11).id(5n), enter(0, 5n).bytes(fromHex('020102')));
  client.update();
  const { avatar } = client;
  assert(avatar);
  const changed: string[] = [];
  client.on('change', (_, name) => changed.push(name));
  const sendFields = (hex: string): string[] => {
    server.say(message(6).uvarint(0).bytes(fromHex(hex)));
    client.update();
    return changed.splice(0);
  };
  return { client, server, avatar, sendFields };
}

function applyDelta(holder: { Value: unknown }, type: Type, delta: Writer): boolean {
  return readChange(new Reader(delta.finish()), holder, { name: 'Value', type }, true);
}

/** A delta of a slice or of bytes, which sets one slot to 7. */
const setSlot = (length: number, slot: number) => new Writer().uvarint(length).uvarint(1).uvarint(slot).u8(7).u8(0);

test('a delta is told by each name of its field, and is seen through former names', async (t) => {
  const { avatar, sendFields } = await start(t);
  assert.deepEqual(sendFields('0302030102090000'), ['Bag', 'Sack']);
  assert.deepEqual((avatar.fields.Sack as { Items: number[] }).Items, [1, 2, 9]);
});

test('nothing is told of a delta or a value that changes nothing', async (t) => {
  const { client, sendFields } = await start(t);
  for (const hex of ['0300', '0302020101020000', '030102010200', '02020102', '000000803f']) assert.deepEqual(sendFields(hex), [], hex);
  assert.deepEqual(sendFields('00000000400300'), ['Fuel']);
  assert.equal(client.state, 'connected');
});

test('a broken delta closes the client, and is not told', async (t) => {
  const { client, sendFields } = await start(t);
  const closed = new Promise((resolve) => client.on('close', resolve));
  assert.deepEqual(sendFields('0302040102090000'), []);
  assert((await closed) instanceof ProtocolError);
});

test('a delta for a field that the client lacks is a protocol error', () => {
  assert.throws(() => readChange(new Reader(fromHex('0000')), {}, { name: 'constructor', type: list }, true), ProtocolError);
});

test("a struct's fields must rise", () => {
  const type: Type = { sort: 'struct', fields: ['A', 'B'].map((name) => ({ name, type: u8 })) };
  for (const hex of ['0301010100', '0101010200']) {
    assert.throws(() => applyDelta({ Value: { A: 0, B: 0 } }, type, new Writer().bytes(fromHex(hex))), ProtocolError, hex);
  }
});

test('a delta touches only the slots that it sets', () => {
  const slots = new Array<number>(10_000).fill(0);
  let touches = 0;
  const counted = new Proxy(slots, {
    get(target, key) {
      touches++;
      return Reflect.get(target, key);
    },
  });
  const holder = { Value: counted };
  assert(applyDelta(holder, list, setSlot(10_000, 5000)));
  assert(applyDelta(holder, list, setSlot(10_001, 10_000)));
  assert(applyDelta(holder, list, setSlot(9000, 0)));
  assert.deepEqual([slots.length, slots[0], slots[5000]], [9000, 7, 7]);
  assert(holder.Value === counted && touches < 10, `it touched the list ${touches} times`);
});

test('bytes that grow and shrink are seldom copied, and give their room back', () => {
  const holder = { Value: new Uint8Array(0) };
  let copied = 0;
  const resize = (length: number) => {
    const { buffer } = holder.Value;
    assert(applyDelta(holder, bytes, setSlot(length, length - 1)));
    if (holder.Value.buffer !== buffer) copied += length;
  };
  for (let length = 1; length <= 5000; length++) resize(length);
  assert.deepEqual(holder.Value, new Uint8Array(5000).fill(7));
  for (let length = 4999; length > 0; length--) resize(length);
  assert.deepEqual(holder.Value, Uint8Array.of(7));
  assert(copied < 20_000, `${copied} bytes were copied`);
  assert(holder.Value.buffer.byteLength <= 4);
});

test('a false length allocates nothing', () => {
  const slots = { Value: [1] };
  assert.throws(() => applyDelta(slots, list, setSlot(2 ** 20, 2 ** 20 - 1)), ProtocolError);
  assert.deepEqual(slots.Value, [1]);
  // No buffer can be this long, so asking for one would throw a RangeError.
  assert.throws(() => applyDelta({ Value: Uint8Array.of(1) }, bytes, setSlot(2 ** 52, 1)), ProtocolError);
});

test('prediction starts from what deltas have made, and shares nothing with it', async (t) => {
  const { client, server, avatar, sendFields } = await start(t);
  sendFields('0302030102090000');
  const predicted = client.predict<{ Bag: { Slots: number[] } }>(['Bag'], (_, { Bag }) => Bag.Slots.push(4));
  client.act('Use', {});
  await until('the action has run', () => client.waitingActions === 0, client);
  assert.deepEqual(avatar.fields.Bag, { Slots: [1, 2, 9] });

  sendFields('0302010100080000');
  assert.deepEqual([avatar.fields.Bag, predicted.Bag], [{ Slots: [8] }, { Slots: [1, 2, 9, 4] }]);

  const correction = message(14).id(5n).u16(0);
  for (const n of [0, 0, 0, 0, 0, 0, 0, 1]) correction.float(n, 64);
  server.say(correction.u8(0).uvarint(2).bytes(fromHex('020804')));
  client.update();
  assert.deepEqual([avatar.fields.Bag, predicted.Bag], [{ Slots: [8] }, { Slots: [8, 4] }]);
});
