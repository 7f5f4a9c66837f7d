import { disc, ring } from './camera.ts';
import { noise, scatter } from './noise.ts';

/** Paints the part of a cellar that lies in a square, in metres. */
export function paintCellar(g: CanvasRenderingContext2D, west: number, south: number, side: number, radius: number): void {
  g.fillStyle = '#0d0c10';
  g.fillRect(west, south, side, side);
  if (radius === 0) return;
  g.save();
  disc(g, 0, 0, radius, '#1b191d');
  g.clip();
  scatter(west - 1, south, side + 1, 2, (i, j) => {
    g.fillStyle = `hsl(25 8% ${18 + noise(i, j) * 4}%)`;
    g.fillRect(i * 2 + (j & 1) + 0.07, j * 2 + 0.07, 1.86, 1.86);
  });
  const light = g.createRadialGradient(0, 0, 1, 0, 0, radius);
  light.addColorStop(0, '#ffc85738');
  light.addColorStop(0.35, '#5a3a1a14');
  light.addColorStop(1, '#000000a0');
  g.fillStyle = light;
  g.fillRect(west, south, side, side);
  g.restore();
  ring(g, 0, 0, radius, '#3b373c', 1.2);
  for (let i = 0; i < 12; i++) {
    const [x, z] = [Math.sin((i * Math.PI) / 6) * (radius - 0.6), Math.cos((i * Math.PI) / 6) * (radius - 0.6)];
    for (const glow of [3, 2, 1]) disc(g, x, z, glow, '#ff9a3d12');
    disc(g, x, z, 0.3, '#ffcf7a');
  }
  // The ladder, which is the way up.
  g.fillStyle = '#b08a55';
  for (const x of [-0.8, 0.6]) g.fillRect(x, -1.6, 0.2, 3.2);
  for (let i = 0; i < 5; i++) g.fillRect(-0.8, -1.28 + i * 0.6, 1.6, 0.16);
}
