import { type Camera, disc, label, ring } from './camera.ts';
import { DECK_RADIUS, type Thing } from './town.ts';

// There are only a few of these, so each is painted afresh, in metres, facing up the screen.

type Paint = (g: CanvasRenderingContext2D, e: Thing) => void;

const SHADOW = '#00000048';
const coats = ['#9a6238', '#d8d0c2', '#b98a52', '#7d5540'];

function oval(g: CanvasRenderingContext2D, x: number, y: number, across: number, along: number, fill: string): void {
  g.beginPath();
  g.ellipse(x, y, across, along, 0, 0, 2 * Math.PI);
  g.fillStyle = fill;
  g.fill();
}

function box(g: CanvasRenderingContext2D, x: number, y: number, width: number, height: number, fill: string): void {
  g.fillStyle = fill;
  g.fillRect(x, y, width, height);
}

const horse: Paint = (g, e) => {
  const coat = coats[Number(e.id % 4n)] ?? '#fff';
  // The stride follows the ground covered, so it stops when the horse does.
  const stride = 0.3 * Math.sin(e.pose.position.x * 1.3 + e.pose.position.z * 0.7);
  oval(g, 0.15, 0.1, 0.8, 1.75, SHADOW);
  for (const side of [-1, 1]) for (const end of [-1, 1]) oval(g, side * 0.52, end * 0.85 + side * end * stride, 0.16, 0.28, '#2a211b');
  oval(g, stride / 3, 1.65, 0.17, 0.55, '#2a211b');
  oval(g, 0, 0.05, 0.64, 1.35, coat);
  oval(g, 0, -1.3, 0.3, 0.65, coat);
  oval(g, 0, -1.95, 0.27, 0.48, coat);
  for (const side of [-1, 1]) oval(g, side * 0.26, -1.62, 0.09, 0.18, coat);
  oval(g, 0, -1.15, 0.1, 0.6, '#2a211b');
  box(g, -0.66, -0.4, 1.32, 0.85, '#a8403a');
  oval(g, 0, 0.02, 0.34, 0.42, '#46301f');
};

const ferry: Paint = (g) => {
  disc(g, 0.2, 0.3, DECK_RADIUS + 0.15, SHADOW);
  disc(g, 0, 0, DECK_RADIUS, '#4a3623');
  g.clip();
  for (let i = -6; i < 6; i++) box(g, i * 0.85 + 0.04, -DECK_RADIUS, 0.77, 2 * DECK_RADIUS, `hsl(30 34% ${33 + ((i * i + i / 2) % 5)}%)`);
  ring(g, 0, 0, DECK_RADIUS - 0.15, '#553b24', 0.4);
  for (let i = 0; i < 12; i++) disc(g, Math.sin((i * Math.PI) / 6) * 4.78, Math.cos((i * Math.PI) / 6) * 4.78, 0.16, '#d2b07a');
};

const hatch: Paint = (g) => {
  box(g, -1.5, -1.5, 3, 3, '#1d1e24');
  for (let i = 0; i < 4; i++) box(g, -1.26 + i * 0.64, -1.26, 0.59, 2.52, i % 2 ? '#7a5734' : '#6d4c2d');
  for (const y of [-0.85, 0.65]) box(g, -1.26, y, 2.52, 0.2, '#30323a');
  ring(g, 0.7, 0, 0.22, '#d2b07a', 0.09);
};

const stall: Paint = (g) => {
  box(g, -2.05, -2.05, 4.5, 1.7, SHADOW);
  for (let i = 0; i < 7; i++) {
    const cloth = i % 2 ? '#eadfc8' : '#b8483f';
    box(g, -2.24 + i * 0.64, -2.3, 0.65, 1.3, cloth);
    disc(g, -1.92 + i * 0.64, -1, 0.32, cloth);
  }
  box(g, -2, 0.8, 4, 0.9, '#7a5734');
  for (const [i, ware] of ['#d9534a', '#d9534a', '#ffd978', '#ffd978', '#6f8fc9'].entries()) disc(g, -1.4 + i * 0.7, 1.25, 0.24, ware);
};

/** From the lowest up. */
const layers: [kind: Thing['kind'], paint: Paint, name?: string, above?: number][] = [
  ['Hatch', hatch, 'Cellar', 1.5],
  ['Merchant', stall, 'Merchant', 2.3],
  ['Ferry', ferry, 'Ferry', DECK_RADIUS],
  ['Horse', horse],
];
const kinds = new Set(layers.map(([kind]) => kind));

export const isProp = (e: Thing): boolean => kinds.has(e.kind);

/** Draws what people stand on, or at. */
export function drawProps(g: CanvasRenderingContext2D, camera: Camera, things: readonly Thing[]): void {
  const props = things.filter((e) => isProp(e) && camera.sees(e.pose.position, DECK_RADIUS + 2));
  for (const [kind, paint, name, above = 0] of layers) {
    for (const e of props.filter((prop) => prop.kind === kind)) {
      const { position, yaw } = e.pose;
      const [x, y] = [camera.left(position.x), camera.top(position.z)];
      g.save();
      g.translate(x, y);
      g.scale(camera.scale, camera.scale);
      g.rotate(yaw);
      paint(g, e);
      g.restore();
      if (name && camera.scale > 8) label(g, name, x, y - above * camera.scale - 5, '#cbbfa8', 10);
    }
  }
}
