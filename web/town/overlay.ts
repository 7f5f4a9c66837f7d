import { workerColour } from '../colours.ts';
import { type Camera, label, ring } from './camera.ts';

/** What the server says of the place round the camera. Each cell is its x, its z, and the index and the id of its worker. */
interface Survey {
  cell_size: number;
  cells: [number, number, number, number][];
  range: number;
  engagement: number;
  tiers: Record<'low', [number, number]>;
}

let survey: Survey | undefined;
let askedAt = Number.NEGATIVE_INFINITY;

/** Asks again once a second, since the workers trade cells and an operator can change the radii. */
export function refreshSurvey(camera: Camera, abilityRange: number): void {
  if (performance.now() - askedAt < 1000) return;
  askedAt = performance.now();
  fetch(`overlay?x=${camera.x.toFixed(1)}&z=${camera.z.toFixed(1)}&ability_range=${abilityRange}`)
    .then(async (response) => {
      if (response.ok) survey = (await response.json()) as Survey;
    })
    .catch(() => undefined); // the banner says so if the server has gone
}

export function drawSeams(g: CanvasRenderingContext2D, camera: Camera): void {
  if (!survey) return;
  const { cells, cell_size: metres } = survey;
  const owners = new Map(cells.map(([x, z, worker]) => [`${x} ${z}`, worker]));
  const side = metres * camera.scale;
  for (const [x, z, worker, id] of cells) {
    const foreign = (dx: number, dz: number): boolean => (owners.get(`${x + dx} ${z + dz}`) ?? worker) !== worker;
    const [left, top] = [camera.left(x * metres), camera.top((z + 1) * metres)];
    g.fillStyle = workerColour(worker, 0.12);
    g.fillRect(left, top, side, side);
    for (const [dx, dz] of [
      [-1, 0],
      [0, 1],
    ] as const) {
      const seam = foreign(dx, dz);
      const width = seam ? 3 : 1;
      g.fillStyle = seam ? '#ffffffd0' : '#ffffff24';
      g.fillRect(left - width / 2, top - width / 2, dx ? width : side, dx ? side : width);
    }
    const colour = workerColour(worker, 1, 78);
    if (foreign(0, 1)) label(g, `worker ${id}`, left + side / 2, top + 18, colour);
    if (foreign(0, -1)) label(g, `worker ${id}`, left + side / 2, top + side - 10, colour);
    if (foreign(-1, 0)) label(g, `worker ${id}`, left + 38, top + side / 2, colour);
    if (foreign(1, 0)) label(g, `worker ${id}`, left + side - 38, top + side / 2, colour);
  }
}

export function drawRings(g: CanvasRenderingContext2D, camera: Camera): void {
  if (!survey) return;
  const [near, far] = survey.tiers.low;
  const rings = [
    ['near', near, '#ffffff'],
    ['engagement', survey.engagement, '#ff8577'],
    ['middle', far, '#ffffff'],
    ['range', survey.range, '#9cc8ff'],
  ] as const;
  for (const [i, [name, metres, colour]] of rings.entries()) {
    const radius = metres * camera.scale;
    g.setLineDash([6, 6]);
    ring(g, camera.width / 2, camera.height / 2, radius, `${colour}a0`, 1.5);
    g.setLineDash([]);
    const turn = 0.22 * (i - 1.5);
    label(g, `${name} ${metres} m`, camera.width / 2 - radius * Math.cos(turn), camera.height / 2 + radius * Math.sin(turn), colour);
  }
}
