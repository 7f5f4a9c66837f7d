import type { Body, Client, Entity, InputOf } from '@throng/client';
import type { Game } from './game.ts';

export type TownClient = Client<Game>;
export type Thing = Entity<Game>;
export type Fighter = Extract<Thing, { kind: 'Player' | 'Guard' | 'Monster' }>;

export const weapons = { shot: 1, fireball: 2, beam: 3 } as const;
export type Weapon = keyof typeof weapons;

export const FULL_HEALTH = 100;
export const SQUARE_RADIUS = 40;
export const MARKET_RADIUS = 90;
const RUN_SPEED = 5;

export function isFighter(e: Thing): e is Fighter {
  return e.kind === 'Player' || e.kind === 'Guard' || e.kind === 'Monster';
}

/** The server's Step, in examples/town/player.go. */
export function step(body: Body, fields: { Dead: boolean }, input: InputOf<Game>, delta: number): void {
  if (input.name !== 'Steer' || fields.Dead) return;
  const { X, Z } = input.value;
  const pace = (RUN_SPEED * delta) / Math.max(1, Math.hypot(X, Z));
  body.move({ x: X * pace, y: 0, z: Z * pace });
}
