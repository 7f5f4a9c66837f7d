import assert from 'node:assert/strict';
import { test } from 'node:test';
import { ProtocolError } from '../src/index.js';
import { Reader } from '../src/wire/bytes.js';
import { readValue, type Type, ValueWriter } from '../src/wire/values.js';
import { fromHex } from './fake.js';

const struct = (fields: [string, Type][]): Type => ({ sort: 'struct', fields: fields.map(([name, type]) => ({ name, type })) });
const u8: Type = { sort: 'uint', bits: 8 };
const all = struct([
  ['Flag', { sort: 'bool' }],
  ['Id', { sort: 'uint', bits: 64 }],
  ['Count', { sort: 'int', bits: 64 }],
  ['Size', { sort: 'float', bits: 32 }],
  ['Name', { sort: 'string' }],
  ['Data', { sort: 'bytes' }],
  ['When', { sort: 'time' }],
  ['Pair', { sort: 'array', len: 2, elem: u8 }],
  ['Items', { sort: 'slice', elem: struct([['Level', u8]]) }],
  ['Scores', { sort: 'map', key: u8, elem: u8 }],
]);

const echo = (type: Type, value: unknown) => readValue(new Reader(new ValueWriter().value(type, value, 'V').finish()), type);

test('a missing field is zero', () => {
  const When = new Date('0001-01-01T00:00:00Z');
  const zero = {
    Flag: false,
    Id: 0n,
    Count: 0,
    Size: 0,
    Name: '',
    Data: new Uint8Array(),
    When,
    Pair: [0, 0],
    Items: [],
    Scores: new Map(),
  };
  assert.deepEqual(echo(all, {}), zero);
});

test('values come back in their JavaScript types', () => {
  assert.equal(echo({ sort: 'uint', bits: 64 }, 5), 5n);
  assert.equal(echo(u8, 5n), 5);
  assert.equal(echo({ sort: 'int', bits: 64 }, -Number.MAX_SAFE_INTEGER), -Number.MAX_SAFE_INTEGER);
  assert.equal(echo({ sort: 'int', bits: 64 }, 2n ** 53n), 2n ** 53n);
  assert.equal(echo({ sort: 'float', bits: 32 }, 0.1), Math.fround(0.1));
  assert.equal(echo({ sort: 'string' }, '\ufeffa'), '\ufeffa');
  assert.deepEqual(echo({ sort: 'time' }, new Date(-1)), new Date(-1));
});

test('a bad value throws with its path', () => {
  const twice = new Map<unknown, number>().set(1, 1).set(1n, 2);
  const cases: [unknown, RegExp][] = [
    [null, /V must be an object, not null/],
    [[], /V must be an object, not Array/],
    [{ flag: true }, /V\.flag is not a field/],
    [{ Flag: 1 }, /V\.Flag must be a boolean, not number/],
    [{ Id: -1 }, /V\.Id is -1, which does not fit in uint64/],
    [{ Id: 2 ** 60 }, /V\.Id .* not a safe integer/],
    [{ Count: 1.5 }, /V\.Count is 1.5/],
    [{ Count: 2n ** 63n }, /V\.Count .* int64/],
    [{ Size: '1' }, /V\.Size must be a number/],
    [{ Size: Number.NaN }, /V\.Size is NaN/],
    [{ Size: 1e39 }, /V\.Size .* float32/],
    [{ Name: null }, /V\.Name must be a string/],
    [{ Data: [1] }, /V\.Data must be a Uint8Array/],
    [{ When: new Date(Number.NaN) }, /V\.When is an invalid Date/],
    [{ Pair: [1] }, /V\.Pair must have 2 items/],
    [{ Items: [{}, { Level: 256 }] }, /V\.Items\[1\]\.Level is 256/],
    [{ Scores: {} }, /V\.Scores must be a Map/],
    [{ Scores: new Map([['a', 1]]) }, /key of V\.Scores\[a\] must be a number/],
    [{ Scores: twice }, /V\.Scores\[1\] is given twice/],
  ];
  for (const [value, message] of cases) assert.throws(() => echo(all, value), message);
});

test('names that objects inherit stay data', () => {
  const type = struct([
    ['__proto__', struct([['Level', u8]])],
    ['constructor', u8],
  ]);
  const value: unknown = JSON.parse('{"__proto__": {"Level": 3}, "constructor": 0}');
  assert.deepEqual(echo(type, value), value);
  assert.equal(JSON.stringify(echo(type, {})), '{"__proto__":{"Level":0},"constructor":0}');
  const map = new Map([['__proto__', 1]]);
  assert.deepEqual(echo({ sort: 'map', key: { sort: 'string' }, elem: u8 }, map), map);
});

const purse: Type = { sort: 'struct', fields: [{ name: 'Gold', type: u8, was: ['Coins'] }] };

test('a renamed field is read and set by its former name', () => {
  const value = echo(purse, { Gold: 7 }) as { Gold: number; Coins: number };
  assert.equal(value.Coins, 7);
  value.Gold = 8;
  assert.equal(value.Coins, 8);
  value.Coins = 9;
  assert.equal(value.Gold, 9);
  assert.equal(JSON.stringify(value), '{"Gold":9}');
  assert.deepEqual(echo(purse, value), { Gold: 9 });
});

test('a renamed field is written by its former name', () => {
  assert.deepEqual(echo(purse, { Coins: 7 }), { Gold: 7 });
  assert.deepEqual(echo({ sort: 'slice', elem: purse }, [{ Coins: 1 }, { Gold: 2 }, {}]), [{ Gold: 1 }, { Gold: 2 }, { Gold: 0 }]);
  assert.throws(() => echo(purse, { Coins: 256 }), /V\.Coins is 256/);
  assert.throws(() => echo(purse, { Gold: 1, Coins: 2 }), TypeError);
});

test('damaged values are protocol errors', () => {
  const cases: [Type, string][] = [
    [{ sort: 'bool' }, '02'],
    [u8, '8002'],
    [{ sort: 'uint', bits: 64 }, 'ffffffffffffffffff02'],
    [{ sort: 'float', bits: 64 }, '00000000'],
    [{ sort: 'string' }, '0561'],
    [{ sort: 'slice', elem: { sort: 'struct' } }, 'ffffffff0f'],
  ];
  for (const [type, hex] of cases) assert.throws(() => readValue(new Reader(fromHex(hex)), type), ProtocolError);
});
