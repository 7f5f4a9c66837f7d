import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, readFile, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import type { TestContext } from 'node:test';

type Fighter = { Health: number; Dead: boolean };

/** As much of the town game as the tests use. */
export interface Town {
  kinds: {
    Player: Fighter & { Name: string; Party: number };
    Guard: Fighter;
    Townsperson: { Name: string };
    Ferry: Record<string, never>;
    Crier: Record<string, never>;
  };
  inputs: { Steer: { X: number; Z: number }; CastRequest: { Ability: bigint; Direction: [number, number, number] } };
  commands: {
    Wave: { value: Record<string, never>; reply: undefined };
    JoinParty: { value: { Party: number }; reply: undefined };
    ChooseName: { value: { Name: string }; reply: bigint };
    Board: { value: Record<string, never>; reply: undefined };
    Dismount: { value: Record<string, never>; reply: undefined };
  };
  events: { Waved: Record<string, never>; Hurt: { By: bigint; Damage: number } };
}

const binary = process.env.TOWN_SERVER;

/** The options of a test that needs a server. */
export const live = { skip: binary ? false : 'set TOWN_SERVER to the path of the throng binary' };

// The server would take any THRONG_ variable for a setting.
const plainEnv = Object.fromEntries(Object.entries(process.env).filter(([name]) => !name.startsWith('THRONG_')));

/** Signs a token, as a login service would. */
export function sign(account: string, key: string): string {
  return execFileSync(binary ?? '', ['token', account], { env: { ...plainEnv, THRONG_TOKEN_KEY: key }, encoding: 'utf8' }).trim();
}

/** Starts a server that lasts as long as the test. */
export async function serve(t: TestContext, variables: Record<string, string> = {}): Promise<{ address: string; stop(): Promise<void> }> {
  const flags = ['--ephemeral', '--walkers', '50', '--listen', '127.0.0.1:0', '--admin', '127.0.0.1:0', '--json'];
  const env = { ...plainEnv, ...variables };
  const server = spawn(binary ?? '', ['serve', ...flags], { env, stdio: ['ignore', 'pipe', 'inherit'] });
  await once(server, 'spawn');
  const exited = once(server, 'exit');
  const stop = async () => {
    server.kill();
    await exited;
  };
  t.after(stop);
  for await (const line of createInterface(server.stdout)) return { address: (JSON.parse(line) as { listen: string }).listen, stop };
  throw new Error('the server stopped before it listened');
}

/** Starts a cluster with three gateways, and returns the first's address and all their process ids. */
export async function cluster(t: TestContext): Promise<{ address: string; gateways: Map<string, number> }> {
  const data = await mkdtemp(join(tmpdir(), 'throng-'));
  const flags = ['--workers', '1', '--gateways', '3', '--walkers', '50', '--listen', '127.0.0.1:0', '--admin', '127.0.0.1:0', '--json'];
  const server = spawn(binary ?? '', ['cluster', '--data', data, ...flags], { stdio: ['ignore', 'pipe', 'ignore'] });
  const exited = once(server, 'exit');
  t.after(async () => {
    server.kill();
    await exited;
    await rm(data, { recursive: true });
  });
  for await (const line of createInterface(server.stdout)) {
    const { listen, file } = JSON.parse(line) as { listen: string; file: string };
    const { processes } = JSON.parse(await readFile(file, 'utf8')) as { processes: { listen: string; pid: number }[] };
    return { address: listen, gateways: new Map(processes.filter((p) => p.listen).map((p) => [p.listen, p.pid])) };
  }
  throw new Error('the cluster stopped before it listened');
}
