import { quiet, rateColour, rates } from '../colours.ts';
import { count, find, make, setText, surface } from '../dom.ts';
import { showLegend } from '../legend.ts';
import { ask, type Explanation, pause, type Snapshot } from './api.ts';
import { setOptions } from './options.ts';

const client = find('client', HTMLSelectElement);
const search = find('search', HTMLInputElement);
const leftOut = { colour: '#c77dff', label: 'not held' };
/** More rows than anyone reads would only slow the page. */
const maxRows = 150;
let entities: Explanation[] = [];

export function showClients({ clients }: Snapshot): void {
  setOptions(
    client,
    clients.map((c) => [String(c.id), c.name || `client ${c.id}`]),
  );
}

function drawRadar(): void {
  const { g, width, height } = surface(find('radar', HTMLCanvasElement));
  const reach = entities.reduce((most, e) => Math.min(400, Math.max(most, Math.hypot(e.x, e.z))), 20);
  const scale = (Math.min(width, height) / 2 - 4) / reach;
  g.clearRect(0, 0, width, height);
  for (const e of entities.toReversed()) {
    const size = e.held && e.interval === 0 ? 1.5 : e.updates_per_second > 15 || !e.held ? 4 : 2.5;
    g.fillStyle = e.held ? rateColour(e.interval) : leftOut.colour;
    g.fillRect(width / 2 + e.x * scale - size / 2, height / 2 - e.z * scale - size / 2, size, size);
  }
}

function show(): void {
  const wanted = search.value.trim().toLowerCase();
  const rows = entities.filter((e) => `${e.kind} ${e.id} ${e.reason}`.toLowerCase().includes(wanted));
  const held = entities.filter((e) => e.held).length;
  const cut = rows.length > maxRows ? ` The table has the ${maxRows} that cost the most; search for others.` : '';
  setText('summary', client.value ? `It holds ${count(held)} of the ${count(entities.length)} near it.${cut}` : 'No client is connected.');
  find('reasons', HTMLElement).replaceChildren(
    ...rows
      .slice(0, maxRows)
      .map((e) =>
        make(
          'tr',
          e.held ? '' : 'out',
          make('td', '', `${e.kind} `, make('span', 'dim', String(e.id))),
          make('td', 'n', e.rank < 0 ? '–' : String(e.rank)),
          make('td', 'n', e.held ? String(e.interval || 'quiet') : '–'),
          make('td', 'n', count(e.bytes_per_second)),
          make('td', '', e.reason),
        ),
      ),
  );
  drawRadar();
}

/** Keeps the chosen client's view fresh. Each answer takes a second, in which the server counts bytes. */
export async function followView(): Promise<never> {
  showLegend('radar-legend', [...rates, quiet, leftOut]);
  search.addEventListener('input', show);
  for (;;) {
    const asked = client.value;
    const answer =
      asked && !document.hidden ? await ask<{ entities: Explanation[] }>(`api/explain?client=${asked}`).catch(() => undefined) : undefined;
    entities = (answer?.entities ?? []).sort((a, b) => b.bytes_per_second - a.bytes_per_second);
    show();
    await pause(answer && asked === client.value ? 1000 : 200);
  }
}
