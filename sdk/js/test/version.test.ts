import assert from 'node:assert/strict';
import { test } from 'node:test';
import { Dialler } from '../src/net/dialler.js';
import { goodbye } from '../src/net/link.js';
import { VERSION } from '../src/wire/version.js';
import { FakeServer, fakeClient, turn, until } from './fake.js';

const firstVersionsRefusal = `bad packet: the client speaks protocol versions ${VERSION} to ${VERSION}, and this server speaks 1`;

test('a server of version 1 must be upgraded', async () => {
  const server = new FakeServer();
  const connecting = new Dialler(async () => server).connect();
  await turn();
  server.onPacket?.(goodbye(firstVersionsRefusal));
  await assert.rejects(connecting, /the server must be upgraded/);
});

test('a welcome of another version says which end to upgrade', async () => {
  await assert.rejects(fakeClient({ version: VERSION - 1 }), /the server must be upgraded/);
  await assert.rejects(fakeClient({ version: VERSION + 1 }), /the client must be upgraded/);
});

test('a client that resumes on a server of another version gives up, with the reason', async (t) => {
  const { client, servers } = await fakeClient({ resume: 'secret', resume_ms: 100 });
  t.after(() => client.close());
  let ending: Error | undefined;
  client.on('close', (error) => {
    ending = error;
  });
  client.update();
  client.drop();
  const refuse = () => {
    if (servers.length > 1) servers.at(-1)?.onPacket?.(goodbye(firstVersionsRefusal));
  };
  await until('it gives up', () => ending, client, { update: refuse });
  assert.match(String(ending), /the server must be upgraded/);
});
