import type { Client, Entity } from '@throng/client';
import type { Game } from './game.ts';

export type TownClient = Client<Game>;
export type Thing = Entity<Game>;
export type Of<Kind extends Thing['kind']> = Extract<Thing, { kind: Kind }>;
export type Fighter = Of<'Player' | 'Guard' | 'Monster'>;

export const weapons = { shot: 1, fireball: 2, beam: 3 } as const;
export type Weapon = keyof typeof weapons;

export const FULL_HEALTH = 100;
export const SQUARE_RADIUS = 40;
export const MARKET_RADIUS = 90;
export const REACH = 6;
export const DECK_RADIUS = 5;
export const LANDINGS = [
  { x: -34, z: -12 },
  { x: 12, z: 34 },
] as const;
const RUN_SPEED = 5;
const GALLOP_SPEED = 12;

export const healthColour = (health: number): string => `hsl(${(120 * health) / FULL_HEALTH} 65% 55%)`;
export const reasonOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

export function isFighter(e: Thing): e is Fighter {
  return e.kind === 'Player' || e.kind === 'Guard' || e.kind === 'Monster';
}

/** Steers as the server does, in examples/town/player.go and horse.go. */
export function predict(client: TownClient): void {
  client.predict(['Dead'], (body, fields, input, delta) => {
    const speed = client.avatar?.kind === 'Horse' ? GALLOP_SPEED : fields.Dead ? 0 : RUN_SPEED;
    if (input.name !== 'Steer' || speed === 0) return;
    const { X, Z } = input.value;
    const pace = (speed * delta) / Math.max(1, Math.hypot(X, Z));
    body.move({ x: X * pace, y: 0, z: Z * pace });
  });
}
