import { count, find, make } from '../dom.ts';
import type { Snapshot } from './api.ts';

export function showTraffic(now: Snapshot, before: Snapshot, seconds: number): void {
  const kbit = (bytes: number): number => (Math.max(0, bytes) * 8) / 1000 / Math.max(seconds, 0.1);
  const rows = now.traffic.map(({ kind, part, bytes }) => ({
    kind,
    part,
    kbit: kbit(bytes - (before.traffic.find((t) => t.kind === kind && t.part === part)?.bytes ?? 0)),
  }));
  const rest = kbit(now.stats.bytes_sent - before.stats.bytes_sent) - rows.reduce((sum, row) => sum + row.kbit, 0);
  const shown = [...rows, { kind: '', part: 'headers and the rest', kbit: rest }]
    .filter((row) => row.kbit > 0)
    .sort((a, b) => b.kbit - a.kbit);
  find('traffic', HTMLElement).replaceChildren(
    ...shown.map((row) => {
      const bar = make('div');
      bar.style.width = `${(100 * row.kbit) / (shown[0]?.kbit ?? 1)}%`;
      return make(
        'tr',
        '',
        make('td', '', `${row.kind} `, make('span', 'dim', row.part)),
        make('td', 'n', count(row.kbit, 1)),
        make('td', 'bar', bar),
      );
    }),
  );
}
