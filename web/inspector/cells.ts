import { workerColour } from '../colours.ts';
import { count, find, setText, surface } from '../dom.ts';
import { showLegend } from '../legend.ts';
import type { Cell, Snapshot } from './api.ts';
import { setOptions } from './options.ts';

interface Tile extends Cell {
  worker: number;
  /** Runs of logic a tick, lately. */
  load: number;
}

const canvas = find('map', HTMLCanvasElement);
const space = find('space', HTMLSelectElement);
const hint = 'Brighter is busier. A dark band is the share asleep, and a dot is watched.';
let describe = (_x: number, _y: number): string => hint;

canvas.addEventListener('pointermove', (event) => setText('cell', describe(event.offsetX, event.offsetY)));
canvas.addEventListener('pointerleave', () => setText('cell', hint));
setText('cell', hint);

function tiles(now: Snapshot, before: Snapshot): Tile[] {
  const key = (worker: number, c: Cell): string => `${worker} ${c.x} ${c.z} ${c.space}`;
  const earlier = new Map(before.workers.flatMap((w, worker) => w.cells.map((c) => [key(worker, c), c.runs] as const)));
  const ticks = Math.max(1, now.stats.ticks - before.stats.ticks);
  return now.workers.flatMap((w, worker) =>
    w.cells.map((c) => ({ ...c, worker, load: Math.max(0, c.runs - (earlier.get(key(worker, c)) ?? c.runs)) / ticks })),
  );
}

export function showCells(now: Snapshot, before: Snapshot): void {
  const all = tiles(now, before);
  setOptions(
    space,
    [...new Set(all.map((t) => t.space))].sort().map((name) => [name, name || 'overworld']),
  );
  showLegend(
    'workers',
    now.workers.map((w, i) => ({
      colour: workerColour(i),
      label: `worker ${w.id}: ${count(w.cells.reduce((sum, c) => sum + c.entities, 0))} entities`,
    })),
  );
  // A worker may have a few entities in its neighbour's cell. The one with the most is drawn last.
  const shown = all.filter((t) => t.space === space.value).sort((a, b) => a.entities - b.entities);
  const least = (pick: (t: Tile) => number): number => shown.reduce((best, t) => Math.min(best, pick(t)), Number.POSITIVE_INFINITY);
  const [west, east, south, north, busiest] = [
    least((t) => t.x),
    -least((t) => -t.x),
    least((t) => t.z),
    -least((t) => -t.z),
    -least((t) => -t.load),
  ];
  const { g, width, height } = surface(canvas);
  const side = Math.min(56, width / (east - west + 1), height / (north - south + 1));
  const [left, top, gap] = [(width - side * (east - west + 1)) / 2, (height - side * (north - south + 1)) / 2, side > 6 ? 1.5 : 0];
  g.clearRect(0, 0, width, height);
  for (const t of shown) {
    const [x, y, size] = [left + (t.x - west) * side, top + (north - t.z) * side, Math.max(1, side - gap)];
    g.fillStyle = workerColour(t.worker, 1, 30 + 42 * Math.sqrt(t.load / Math.max(busiest, 0.01)));
    g.fillRect(x, y, size, size);
    g.fillStyle = '#0e111699';
    g.fillRect(x, y, size, (size * t.asleep) / t.entities);
    if (t.watched && side > 6) {
      g.fillStyle = '#fff';
      g.fillRect(x + size / 2 - 1.5, y + size / 2 - 1.5, 3, 3);
    }
  }
  describe = (x, y) => {
    const t = shown.findLast((t) => t.x === west + Math.floor((x - left) / side) && t.z === north - Math.floor((y - top) / side));
    return t
      ? `Cell ${t.x}, ${t.z}: worker ${now.workers[t.worker]?.id}, ${count(t.entities)} entities, ${count(t.asleep)} asleep, ${count(t.load, 1)} runs a tick`
      : hint;
  };
}
