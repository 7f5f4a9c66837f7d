import assert from 'node:assert/strict';
import { test } from 'node:test';
import { ProtocolError } from '../src/index.js';
import { Link } from '../src/net/link.js';
import { Writer } from '../src/wire/bytes.js';
import { Clock } from '../src/world/clock.js';
import { fromHex, toHex } from './fake.js';

function end() {
  const messages: Uint8Array[] = [];
  const payloads: Uint8Array[] = [];
  const sent: Uint8Array[] = [];
  const sink = { message: (data: Uint8Array) => void messages.push(data), payload: (data: Uint8Array) => payloads.push(data) > 0 };
  return { messages, payloads, sent, link: new Link(sink, (packet) => sent.push(packet)) };
}

test('messages arrive once and in order over a bad link, as the counters wrap', () => {
  const [a, b] = [end(), end()];
  let seed = 1;
  const random = () => {
    seed = (seed * 48271) % 2147483647;
    return seed / 2147483647;
  };
  const carry = (packets: Uint8Array[], to: Link, now: number) => {
    for (const packet of packets.splice(0)) {
      assert(packet.length <= 1100);
      if (random() < 0.2) packets.push(packet);
      if (random() < 0.7) to.receive(packet, now);
    }
  };
  const count = 70_000;
  const nth = (n: number) =>
    new Writer()
      .u32(n)
      .bytes(new Uint8Array(n % 10_000 === 0 ? 300_000 : n % 5))
      .finish();
  for (let n = 0; b.messages.length < count; n++) {
    assert(n < 2 * count);
    if (n < count) a.link.write(nth(n));
    a.link.flush(n * 16);
    carry(a.sent, b.link, n * 16);
    b.link.flush(n * 16);
    carry(b.sent, a.link, n * 16 + 16);
  }
  assert(b.messages.every((message, n) => Buffer.from(message).equals(nth(n))));
});

test('repeated and very old packets are ignored, and the rest acknowledged', () => {
  const { link, payloads, sent } = end();
  for (const n of [8, 40, 40, 8, 7, 39, 39]) link.receive(new Writer().u8(2).u16(n).u8(n).finish(), 0);
  assert.deepEqual(payloads.map(toHex), ['08', '28', '27']);
  link.flush(0);
  assert.deepEqual(sent.map(toHex), ['030000280001000080']);
});

test('damaged packets are protocol errors', () => {
  const cases = ['', '0000', '0100000000', '090000', '040000000005ff', '04000000010100', '040000000004ffffff7f', '00'.repeat(1101)];
  for (const hex of cases) assert.throws(() => end().link.receive(fromHex(hex), 0), ProtocolError, hex);
});

test('the clock is steady, and shows the present after a freeze', () => {
  const msOf = (tick: number) => (tick * 1000) / 60;
  const clock = new Clock(60, 3, 0, 0);
  let last = clock.read(0);
  for (let tick = 1; tick <= 300; tick++) {
    clock.heard(tick, msOf(tick) + (tick % 3) * 5);
    const time = clock.read(msOf(tick) + 10);
    assert(tick === 1 || Math.abs(time - last - 256) <= 27);
    last = time;
  }
  for (let tick = 301; tick <= 900; tick++) {
    clock.heard(tick, msOf(900));
    const behind = 900 - clock.read(msOf(900)) / 256;
    assert(behind >= 3 && behind < 8, `${behind} ticks behind`);
  }
});
