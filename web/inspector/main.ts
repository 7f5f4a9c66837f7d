import { count, find, setText } from '../dom.ts';
import { showLegend } from '../legend.ts';
import { ask, pause, type Snapshot } from './api.ts';
import { showCells } from './cells.ts';
import { drawChart } from './chart.ts';
import { showSettings } from './settings.ts';
import { showTraffic } from './traffic.ts';
import { followView, showClients } from './view.ts';

const banner = find('banner', HTMLElement);
const worker = { colour: '#ffc857', label: 'busiest worker' };
const gateway = { colour: '#5aa7ff', label: 'gateway' };
/** The last ten seconds, since rates are differences between totals. */
let recent: { at: number; snapshot: Snapshot }[] = [];

function show(now: Snapshot): void {
  const { stats, history } = now;
  const at = performance.now();
  // A server that has restarted counts from nothing.
  recent = [...recent.filter((r) => at - r.at <= 10_500 && r.snapshot.stats.ticks <= stats.ticks), { at, snapshot: now }];
  const oldest = recent[0] ?? { at, snapshot: now };
  const clients = Math.max(1, stats.clients);
  setText('game', now.game);
  setText('entities', count(stats.entities));
  setText('asleep', count(stats.asleep));
  setText('clients', count(stats.clients));
  setText('held', count(stats.held / clients));
  setText('each', count((history.at(-1)?.kbit ?? 0) / clients, 1));
  const faults = Object.entries(stats.faults).sort((a, b) => b[1] - a[1]);
  setText(
    'faults',
    faults.length
      ? `Counted: ${faults
          .slice(0, 5)
          .map(([reason, n]) => `${reason} (${count(n)})`)
          .join(', ')}`
      : 'Nothing has been refused or dropped.',
  );
  drawChart(find('time', HTMLCanvasElement), [
    { ...gateway, values: history.map((s) => s.gateway_ms) },
    { ...worker, values: history.map((s) => s.worker_ms) },
  ]);
  drawChart(find('bandwidth', HTMLCanvasElement), [{ colour: '#4fd6b0', values: history.map((s) => s.kbit) }]);
  showCells(now, oldest.snapshot);
  showTraffic(now, oldest.snapshot, (at - oldest.at) / 1000);
  showClients(now);
  showSettings(now.settings);
}

showLegend('time-legend', [worker, gateway]);
void followView();
for (;;) {
  const snapshot = await ask<Snapshot>('api/inspect').catch(() => undefined);
  const failing = snapshot?.stats.store_error && `The store is failing: ${snapshot.stats.store_error}`;
  banner.textContent = snapshot ? failing || '' : 'The server has gone away. Reconnecting…';
  banner.hidden = !banner.textContent;
  if (snapshot) show(snapshot);
  await pause(1000);
}
