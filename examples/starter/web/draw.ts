import type { Client } from '@throng/client';
import type { Game } from './game.ts';

const PIXELS_PER_METRE = 12;

/** Each kind's colour, and its radius in metres. Any other is drawn white. */
const LOOKS: Record<string, [colour: string, radius: number]> = {
  Player: ['#5cc8ff', 0.7],
  Walker: ['#7f9c8b', 0.5],
  Coin: ['#ffd447', 0.35],
};

const context = document.querySelector('canvas')?.getContext('2d');

/** Draws the world from above, round the avatar, with +Z upwards. */
export function draw(client: Client<Game>): void {
  if (!context || !client.avatar) return;
  context.canvas.width = innerWidth * devicePixelRatio;
  context.canvas.height = innerHeight * devicePixelRatio;
  context.scale(devicePixelRatio, devicePixelRatio);
  context.font = '14px system-ui, sans-serif';
  context.textAlign = 'center';

  const centre = { ...client.avatar.pose.position };
  for (const entity of client.entities.values()) {
    if (entity.space !== client.avatar.space) continue;
    const x = innerWidth / 2 + (entity.pose.position.x - centre.x) * PIXELS_PER_METRE;
    const y = innerHeight / 2 - (entity.pose.position.z - centre.z) * PIXELS_PER_METRE;
    const [colour, radius] = LOOKS[entity.kind] ?? ['#fff', 0.6];
    context.fillStyle = colour;
    context.beginPath();
    context.arc(x, y, radius * PIXELS_PER_METRE, 0, 2 * Math.PI);
    context.fill();
    if (entity.kind === 'Player') context.fillText(entity.fields.Name, x, y - 16);
  }
}
