import { setText } from '../dom.ts';
import { complain } from './chat.ts';
import type { Scene } from './scene.ts';
import type { Stall } from './stall.ts';
import { DECK_RADIUS, type Of, REACH, type Thing } from './town.ts';

/** The server judges by newer positions than are drawn, so nothing is offered at the very edge of reach. */
const NEAR = REACH - 1;

interface Use {
  label: string;
  run(): Promise<unknown> | undefined;
}

function useOf(e: Thing, me: Of<'Player'>, { client }: Scene, stall: Stall): Use | undefined {
  const board = () => client.command(e.id, 'Board', {});
  if (e.kind === 'Horse' && e.fields.Rider === 0n) return { label: 'Ride', run: board };
  if (e.kind === 'Ferry') return { label: 'Board', run: board };
  if (e.kind === 'Hatch') return { label: 'Go down', run: () => client.command(me.id, 'UseHatch', {}) };
  if (e.kind === 'Merchant') return { label: stall.open ? 'Close' : 'Trade', run: () => void stall.toggle(e) };
  return undefined;
}

function choose(me: Of<'Player'>, scene: Scene, stall: Stall): Use {
  const { client, cellar } = scene;
  if (me.mount) return { label: 'Get off', run: () => client.command(me.id, 'Dismount', {}) };
  if (cellar && scene.away(cellar) < NEAR) return { label: 'Go up', run: () => client.command(me.id, 'UseHatch', {}) };
  let best: Use = { label: 'Wave', run: () => client.command(me.id, 'Wave', {}) };
  let nearest = NEAR;
  for (const e of me.fields.Dead ? [] : scene.things) {
    const away = scene.away(e) - (e.kind === 'Ferry' ? DECK_RADIUS : 0);
    const use = away < nearest && useOf(e, me, scene, stall);
    if (use) [best, nearest] = [use, away];
  }
  return best;
}

/** Names on its button what the one key would do here, and does that if it was pressed. */
export function offerUse(scene: Scene, stall: Stall, pressed: boolean): void {
  if (!scene.me) return;
  const use = choose(scene.me, scene, stall);
  setText('use-label', use.label);
  if (pressed) use.run()?.catch(complain);
}
