import { make } from '../dom.ts';
import { type Camera, disc, ring } from './camera.ts';
import { paintCellar } from './cellar.ts';
import { noise, scatter } from './noise.ts';
import { DECK_RADIUS, LANDINGS, MARKET_RADIUS, SQUARE_RADIUS } from './town.ts';

// The ground is only paint: the server knows nothing of it, so nothing on it stands in anyone's way.

/** A piece of ground, painted once at one zoom. Copying those is far cheaper than painting each frame. */
const PIECE = 256;
const pieces = new Map<string, HTMLCanvasElement>();

function onRoad(x: number, z: number): boolean {
  return Math.min(Math.abs(x), Math.abs(z)) < 4;
}

function paintSquare(g: CanvasRenderingContext2D, west: number, south: number, side: number): void {
  disc(g, 0, 0, SQUARE_RADIUS + 0.8, '#56565c');
  disc(g, 0, 0, SQUARE_RADIUS, '#33343c');
  // The paving is laid in rings.
  for (let row = 2; row < SQUARE_RADIUS / 1.6; row++) {
    const stones = Math.round(row * 4.2);
    const radius = (row + 0.5) * 1.6;
    for (let n = 0; n < stones; n++) {
      const from = ((n + (row % 2) / 2) / stones) * 2 * Math.PI;
      if (
        Math.max(Math.abs(Math.cos(from) * radius - west - side / 2), Math.abs(Math.sin(from) * radius - south - side / 2)) >
        side / 2 + 4
      )
        continue;
      g.beginPath();
      g.arc(0, 0, radius, from, from + (2 * Math.PI) / stones - 0.14 / radius);
      g.strokeStyle = row % 8 === 0 ? `hsl(22 14% ${26 + noise(row, n) * 3}%)` : `hsl(232 7% ${24 + noise(row, n) * 3.5}%)`;
      g.lineWidth = 1.46;
      g.stroke();
    }
  }
  disc(g, 0, 0, 3.1, '#4d463a');
  ring(g, 0, 0, 2.5, '#8b7747', 0.15);
}

/** It runs along the ferry's course. */
function paintCanal(g: CanvasRenderingContext2D): void {
  const [from, to] = LANDINGS;
  g.lineCap = 'round';
  g.beginPath();
  g.moveTo(from.x, from.z);
  g.lineTo(to.x, to.z);
  for (const [colour, beyond] of [
    ['#62636a', 0.6],
    ['#27506a', 0.1],
    ['#22485f', -0.9],
    ['#1f4259', -2.2],
  ] as const) {
    g.strokeStyle = colour;
    g.lineWidth = 2 * (DECK_RADIUS + beyond);
    g.stroke();
  }
  g.beginPath();
  for (let i = 0; i < 90; i++) {
    const x = from.x + ((to.x - from.x) * i) / 89 + (noise(i, 1) - 0.5) * 5.6;
    const z = from.z + ((to.z - from.z) * i) / 89 + (noise(i, 2) - 0.5) * 5.6;
    g.moveTo(x - 0.5, z);
    g.quadraticCurveTo(x, z - 0.3, x + 0.5, z);
  }
  g.strokeStyle = '#8fcbff30';
  g.lineWidth = 0.1;
  g.stroke();
}

function paint(west: number, south: number, scale: number, cellarRadius: number | undefined): HTMLCanvasElement {
  const canvas = make('canvas');
  canvas.width = canvas.height = PIECE;
  const g = canvas.getContext('2d', { alpha: false });
  const side = PIECE / scale;
  if (!g) return canvas;
  g.setTransform(scale, 0, 0, -scale, -west * scale, (south + side) * scale);
  if (cellarRadius === undefined) paintTown(g, west, south, side, scale);
  else paintCellar(g, west, south, side, cellarRadius);
  return canvas;
}

function paintTown(g: CanvasRenderingContext2D, west: number, south: number, side: number, scale: number): void {
  g.fillStyle = '#22352b';
  g.fillRect(west, south, side, side);
  scatter(west, south, side, 9, (i, j) =>
    disc(g, (i + noise(i, j, 1)) * 9, (j + noise(i, j, 2)) * 9, 3 + noise(i, j) * 5, (i + j) % 2 ? '#2c463422' : '#1a2a2428'),
  );
  disc(g, 0, 0, MARKET_RADIUS + 5, '#3a392b50');
  disc(g, 0, 0, MARKET_RADIUS, '#3a392b70');
  g.fillStyle = '#443e35';
  g.fillRect(west, -3, side, 6);
  g.fillRect(-3, south, 6, side);
  scatter(west, south, side, 2.5, (i, j) => {
    const [x, z, roll] = [(i + noise(i, j, 3)) * 2.5, (j + noise(i, j, 4)) * 2.5, noise(i, j, 5)];
    if (scale > 6 && roll < 0.5) disc(g, x, z, 0.08 + roll / 4, onRoad(x, z) ? '#544d42' : '#3f5a3d90');
  });
  if (Math.hypot(west + side / 2, south + side / 2) > SQUARE_RADIUS + DECK_RADIUS + side) return;
  paintSquare(g, west, south, side);
  paintCanal(g);
}

/** Draws the town, or given its radius, a cellar. */
export function drawGround(g: CanvasRenderingContext2D, camera: Camera, cellarRadius?: number): void {
  const density = g.getTransform().a;
  // While it zooms, pieces of a few sizes are stretched. At rest they are copied pixel for pixel.
  const scale = camera.zooming ? 2 ** Math.round(Math.log2(camera.scale * density)) : camera.scale * density;
  const side = PIECE / scale;
  const [from, to] = [camera.pointAt(0, camera.height), camera.pointAt(camera.width, 0)];
  if (pieces.size > 600) pieces.clear();
  // Edges fall on whole pixels, or a line would show between the pieces.
  const snap = (v: number): number => Math.round(v * density) / density;
  g.imageSmoothingEnabled = false;
  for (let j = Math.floor(from.z / side); j * side < to.z; j++) {
    for (let i = Math.floor(from.x / side); i * side < to.x; i++) {
      const key = `${scale} ${i} ${j} ${cellarRadius}`;
      const piece = pieces.get(key) ?? paint(i * side, j * side, scale, cellarRadius);
      pieces.set(key, piece);
      const [left, top] = [snap(camera.left(i * side)), snap(camera.top((j + 1) * side))];
      g.drawImage(piece, left, top, snap(camera.left((i + 1) * side)) - left, snap(camera.top(j * side)) - top);
    }
  }
  g.imageSmoothingEnabled = true;
}
