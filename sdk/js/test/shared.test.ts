import assert from 'node:assert/strict';
import { type TestContext, test } from 'node:test';
import { GameClient } from '../src/client.js';
import { Abilities } from '../src/index.js';
import { Dialler } from '../src/net/dialler.js';
import { utf8 } from '../src/wire/bytes.js';
import { VERSION } from '../src/wire/version.js';
import { FakeServer, message, turn } from './fake.js';

/** Returns a client whose server shares some JSON. That is given as text, since JSON.stringify cannot write a wide integer. */
async function clientGiven(t: TestContext, data: string): Promise<GameClient> {
  const server = new FakeServer();
  const dialler = new Dialler(async () => server);
  const connecting = dialler.connect();
  await turn();
  server.say(message(1).bytes(utf8(`{"version":${VERSION},"tick_rate":60,"schema":{"data":${data}}}`)));
  const client = new GameClient(dialler, await connecting);
  t.after(() => client.close());
  return client;
}

test('shared numbers do not change', async (t) => {
  const cases: [string, unknown][] = [
    ['3', 3],
    ['9007199254740991', Number.MAX_SAFE_INTEGER],
    ['-9007199254740991', Number.MIN_SAFE_INTEGER],
    ['9007199254740992', 2n ** 53n],
    ['-9223372036854775808', -(2n ** 63n)],
    ['18446744073709551615', 2n ** 64n - 1n],
    ['1000000000000000000.0', 1e18],
    ['1e+21', 1e21],
    ['0.30000000000000004', 0.1 + 0.2],
    ['"76561198000000001"', '76561198000000001'],
    ['["\\"76561198000000001\\\\",76561198000000001,null]', ['"76561198000000001\\', 76561198000000001n, null]],
    ['{"76561198000000001":{"__proto__":[76561198000000001]}}', { '76561198000000001': { ['__proto__']: [76561198000000001n] } }],
  ];
  const client = await clientGiven(t, `{${cases.map(([text], i) => `"${i}":${text}`).join()}}`);
  for (const [i, [text, want]] of cases.entries()) assert.deepEqual(client.shared(String(i)), want, text);
});

test("an ability's times are seconds, however long they are", async (t) => {
  const year = 365 * 24 * 3600;
  const client = await clientGiven(t, `{"abilities":[{"id":1,"lifetime_ns":${year}000000000,"cooldown_ns":${2 * year}000000000}]}`);
  const template = new Abilities(client).template(1);
  assert.deepEqual([template?.lifetime, template?.cooldown], [year, 2 * year]);
});
