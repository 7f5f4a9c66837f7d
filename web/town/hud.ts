import { quiet, rates } from '../colours.ts';
import { count, find, setText } from '../dom.ts';
import { showLegend } from '../legend.ts';
import type { TownClient } from './town.ts';

export const byRate = find('rates', HTMLInputElement);
export const seams = find('seams', HTMLInputElement);
const delay = find('delay', HTMLInputElement);
const loss = find('loss', HTMLInputElement);
let last = { at: 0, bytes: 0 };

showLegend('legend', [...rates, quiet]);
find('options', HTMLDetailsElement).open = innerWidth > 620;

/** Shows a message over the town, or with none, hides it. */
export function say(message: string): void {
  setText('banner', message);
  find('banner', HTMLElement).hidden = !message;
}

export function showHud(client: TownClient): void {
  find('legend', HTMLElement).hidden = !byRate.checked;
  client.conditions.delayMs = delay.valueAsNumber / 2;
  client.conditions.loss = loss.valueAsNumber / 100;
  setText('delay-shown', `${delay.value} ms`);
  setText('loss-shown', `${loss.value}%`);
  const now = { at: performance.now(), bytes: client.stats.bytesIn };
  if (now.at - last.at < 1000) return;
  setText('transport', client.transport === 'webtransport' ? 'over WebTransport' : 'over WebSocket');
  setText('held', count(client.entities.size));
  const kbit = (Math.max(0, now.bytes - last.bytes) * 8) / (now.at - last.at);
  setText('kbit', count(kbit, kbit < 100 ? 1 : 0));
  setText('trip', `${count(client.stats.roundTripMs)} ms`);
  last = now;
}
