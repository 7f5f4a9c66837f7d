import { rateColour } from '../colours.ts';
import { make } from '../dom.ts';
import { type Camera, disc, label, ring } from './camera.ts';
import { drawProps, isProp } from './props.ts';
import { type Fighter, FULL_HEALTH, healthColour, isFighter, type Of, type Thing } from './town.ts';

const ambientCloaks = ['#8d7f6e', '#74838f', '#86896b', '#917572', '#7c7590'];
const townCloaks = ['#d9a066', '#c9776b', '#7fb59b', '#b9a5d6', '#d6c77a'];
const cloaks = new WeakMap<Thing, string>();

function cloakOf(e: Thing): string {
  const choices = e.kind === 'Ambient' ? ambientCloaks : townCloaks;
  const fixed: Partial<Record<Thing['kind'], string>> = {
    Player: e.owned ? '#ffc857' : '#4fb3ff',
    Guard: '#c5d0dc',
    Monster: '#b45cf0',
    Banker: '#f2d16b',
    Merchant: '#7fb59b',
  };
  const cloak = fixed[e.kind] ?? choices[Number(e.id % 5n)] ?? '#fff';
  cloaks.set(e, cloak);
  return cloak;
}

/** Each figure is painted once for each of these headings. Thousands of small copies are cheap, and as many paths are not. */
const HEADINGS = 32;
const SPRITE = 48;
const sheets = new Map<string, HTMLCanvasElement>();

function paintSheet(cloak: string, monster: boolean): HTMLCanvasElement {
  const sheet = make('canvas');
  sheet.width = SPRITE * HEADINGS;
  sheet.height = SPRITE;
  const g = sheet.getContext('2d');
  for (let i = 0; g && i < HEADINGS; i++) {
    g.setTransform(SPRITE / 3, 0, 0, SPRITE / 3, (i + 0.5) * SPRITE, SPRITE / 2);
    disc(g, 0.18, 0.26, 1.05, '#00000048');
    g.rotate((i / HEADINGS) * 2 * Math.PI);
    g.beginPath();
    if (monster)
      for (let n = 0; n < 18; n++)
        g.lineTo(Math.sin((n * Math.PI) / 9) * (n % 2 ? 0.88 : 1.25), -Math.cos((n * Math.PI) / 9) * (n % 2 ? 0.88 : 1.25));
    else g.ellipse(0, 0.05, 1.1, 0.78, 0, 0, 2 * Math.PI);
    g.fillStyle = cloak;
    g.fill();
    if (monster) for (const side of [-0.34, 0.34]) disc(g, side, -0.42, 0.2, '#fff3b0');
    else {
      disc(g, 0, -0.12, 0.6, '#00000040');
      disc(g, 0, -0.3, 0.52, '#ecd2b4');
    }
  }
  return sheet;
}

function drawFigure(g: CanvasRenderingContext2D, camera: Camera, e: Thing, cloak: string): void {
  const { position, yaw } = e.pose;
  const radius = Math.max(camera.scale * (e.kind === 'Ambient' ? 0.42 : e.kind === 'Townsperson' ? 0.48 : 0.66), isFighter(e) ? 4 : 1.6);
  const [x, y] = [camera.left(position.x), camera.top(position.z)];
  if (radius < 3) {
    g.fillStyle = cloak;
    g.fillRect(x - radius * 0.8, y - radius * 0.8, radius * 1.6, radius * 1.6);
    return;
  }
  const key = e.kind === 'Monster' ? `monster${cloak}` : cloak;
  const sheet = sheets.get(key) ?? paintSheet(cloak, e.kind === 'Monster');
  sheets.set(key, sheet);
  const heading = Math.round((yaw / (2 * Math.PI)) * HEADINGS) & (HEADINGS - 1);
  g.drawImage(sheet, heading * SPRITE, 0, SPRITE, SPRITE, x - radius * 1.5, y - radius * 1.5, radius * 3, radius * 3);
}

function drawSwarm(g: CanvasRenderingContext2D, camera: Camera, swarm: Of<'Swarm'>, colour: string): void {
  const { x, z } = swarm.pose.position;
  g.fillStyle = colour;
  for (const [dx = 0, dz = 0] of swarm.fields.Midges) g.fillRect(camera.left(x + dx / 10) - 1, camera.top(z + dz / 10) - 1, 2, 2);
}

function drawTag(g: CanvasRenderingContext2D, camera: Camera, e: Fighter): void {
  const x = camera.left(e.pose.position.x);
  const y = camera.top(e.pose.position.z) - Math.max(camera.scale * (e.mount?.kind === 'Horse' ? 2.2 : 0.9), 6) - 6;
  const share = e.fields.Health / FULL_HEALTH;
  if (!e.fields.Dead && (share < 1 || e.kind === 'Player') && (camera.scale > 5 || e.owned)) {
    g.fillStyle = '#0e1116d0';
    g.fillRect(x - 16, y - 1, 32, 6);
    g.fillStyle = healthColour(e.fields.Health);
    g.fillRect(x - 15, y, 30 * share, 4);
  }
  if (e.kind === 'Player' && (camera.scale > 5 || e.owned)) label(g, e.fields.Name, x, y - 5, e.owned ? '#ffc857' : '#cfe8ff');
}

export function drawCrowd(g: CanvasRenderingContext2D, camera: Camera, things: readonly Thing[], byRate: boolean): void {
  const colour = (e: Thing): string => (byRate ? rateColour(e.gap) : (cloaks.get(e) ?? cloakOf(e)));
  const fighters: Fighter[] = [];
  const named: [Thing, string][] = [];
  for (const e of things) {
    const { position } = e.pose;
    if (!camera.sees(position)) continue;
    if (isFighter(e)) fighters.push(e);
    else if (e.kind === 'Swarm') drawSwarm(g, camera, e, byRate ? colour(e) : '#e9f59a');
    else if (!isProp(e) || e.kind === 'Merchant') drawFigure(g, camera, e, colour(e));
    if (e.kind === 'Banker') named.push([e, 'Banker']);
    else if (e.kind === 'Townsperson' && Math.hypot(position.x - camera.x, position.z - camera.z) < 9) named.push([e, e.fields.Name]);
  }
  for (const [{ pose }, name] of camera.scale > 8 ? named : []) {
    label(g, name, camera.left(pose.position.x), camera.top(pose.position.z) - camera.scale * 0.7 - 3, '#cbbfa8', 10);
  }
  // Walkers go where they like, so they pass under the ferry and the horses.
  drawProps(g, camera, things);
  for (const e of fighters) {
    g.globalAlpha = e.fields.Dead ? 0.3 : 1;
    if (e.owned && e.mount?.kind !== 'Horse')
      ring(g, camera.left(e.pose.position.x), camera.top(e.pose.position.z), camera.scale * 0.85 + 3, '#ffc85799', 2);
    drawFigure(g, camera, e, colour(e));
  }
  g.globalAlpha = 1;
  for (const e of fighters.sort((a, b) => Number(a.owned) - Number(b.owned))) drawTag(g, camera, e);
}
