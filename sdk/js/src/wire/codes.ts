import type { BitReader } from './bits.js';

/** An entity's pose at a tick, in the protocol's whole units. */
export class Update {
  tick = 0;
  x = 0;
  y = 0;
  z = 0;
  vx = 0;
  vy = 0;
  vz = 0;
  yaw = 0;
  qx = 0;
  qy = 0;
  qz = 0;
  qw = 0;
  jumps = 0;
}

/** The baseline of a code of age 0. */
export const ORIGIN: Readonly<Update> = new Update();

const TURNED = 1;
const CLIMBED = 2;
const TILTED = 4;
const JUMPED = 8;

const width = (n: number): number => 32 - Math.clz32(n);

// The product needs more than the 32 bits that a shift has.
const travel = (velocity: number, age: number): number => Math.floor((velocity * age + 8) / 16);

export function readCode(bits: BitReader, base: Readonly<Update>, age: number, tick: number): Update {
  const parts = bits.bits(1) ? 0 : bits.bits(4);
  const turned = parts & TURNED;
  const climbed = parts & CLIMBED;
  const tilted = parts & TILTED;
  const k = age === 0 ? 12 : turned ? Math.min(width(age), 7) : Math.min(width(age >>> 5), 2);
  const u = new Update();
  u.tick = tick;
  u.x = (base.x + travel(base.vx, age) + bits.signed(k)) | 0;
  u.z = (base.z + travel(base.vz, age) + bits.signed(k)) | 0;
  u.yaw = (base.yaw + (turned ? bits.signed(5) : 0)) & 1023;
  u.vx = (base.vx + (turned ? bits.signed(4) : 0)) | 0;
  u.vz = (base.vz + (turned ? bits.signed(4) : 0)) | 0;
  u.y = (base.y + travel(base.vy, age) + (climbed ? bits.signed(k) : 0)) | 0;
  u.vy = (base.vy + (climbed ? bits.signed(2) : 0)) | 0;
  u.qx = (base.qx + (tilted ? bits.signed(4) : 0)) | 0;
  u.qy = (base.qy + (tilted ? bits.signed(4) : 0)) | 0;
  u.qz = (base.qz + (tilted ? bits.signed(4) : 0)) | 0;
  u.qw = (base.qw + (tilted ? bits.signed(4) : 0)) | 0;
  u.jumps = (base.jumps + (parts & JUMPED ? bits.bits(8) : 0)) & 255;
  return u;
}
