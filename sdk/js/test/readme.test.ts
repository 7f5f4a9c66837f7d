import assert from 'node:assert/strict';
import { readFile } from 'node:fs/promises';
import { test } from 'node:test';
import { fileURLToPath } from 'node:url';
import ts from 'typescript';

const path = (name: string) => fileURLToPath(new URL(`../../${name}`, import.meta.url)).replaceAll('\\', '/');

// What the blocks leave to the game.
const open = `
import { Abilities, type Effect, type Pose, type Vec3 } from '@throng/client';
declare function draw(id: bigint, pose: Pose): void;
declare const camera: { position: Vec3; forward: Vec3 };
declare const effects: Effect[];
`;

test("the README's TypeScript type-checks against the SDK", async () => {
  const blocks = [...(await readFile(path('README.md'), 'utf8')).matchAll(/^```ts\r?\n(.*?)^```/gms)].map((block) => block[1]);
  assert.ok(blocks.length > 0, 'no block was found');
  const options: ts.CompilerOptions = {
    strict: true,
    target: ts.ScriptTarget.ES2023,
    module: ts.ModuleKind.NodeNext,
    types: [],
    skipLibCheck: true,
    paths: { '@throng/client': [path('src/index.ts')] },
  };
  // The blocks are one program, since each goes on from the last.
  const main = path('readme.ts');
  const host = ts.createCompilerHost(options);
  host.readFile = (name) => (name === main ? [open, ...blocks].join('\n') : ts.sys.readFile(name));
  const program = ts.createProgram([main], options, host);
  assert.equal(ts.formatDiagnostics(ts.getPreEmitDiagnostics(program, program.getSourceFile(main)), host), '');
});
