import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { test } from 'node:test';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { live, serve } from './town.js';

const root = fileURLToPath(new URL('../../', import.meta.url));
const run = async (cwd: string, program: string, ...args: string[]) =>
  (await promisify(execFile)(program, args, { cwd, timeout: 180_000 })).stdout.trim();

const program = (address: string) => `
import { connect } from '@throng/client';

const client = await connect('${address}', { name: 'Ada' });
const frames = setInterval(() => client.update(), 16);
client.on('enter', (entity) => {
  if (!entity.owned) return;
  console.log(entity.fields.Name);
  clearInterval(frames);
  client.close();
});
`;

test('the package installs offline, has types, connects and lets Node exit', live, async (t) => {
  const project = await mkdtemp(join(tmpdir(), 'throng-client-'));
  t.after(() => rm(project, { recursive: true }));
  const tarball = (await run(root, 'npm', 'pack', '--silent', '--pack-destination', project)).split('\n').at(-1);
  await writeFile(join(project, 'package.json'), '{"type": "module"}');
  await run(project, 'npm', 'install', '--offline', '--no-audit', '--no-fund', `./${tarball}`);
  await writeFile(join(project, 'main.ts'), program((await serve(t)).address));
  const tsc = join(root, 'node_modules/typescript/bin/tsc');
  await run(project, process.execPath, tsc, '--strict', '--module', 'nodenext', '--target', 'es2022', 'main.ts');
  assert.equal(await run(project, process.execPath, '--experimental-websocket', 'main.js'), 'Ada');
});
