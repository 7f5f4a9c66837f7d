/** Returns a number from 0 to 1 that depends only on its arguments. */
export function noise(a: number, b: number, salt = 0): number {
  let h = Math.imul(a, 0x27d4eb2d) ^ Math.imul(b, 0x165667b1) ^ Math.imul(salt + 1, 0x9e3779b9);
  h = Math.imul(h ^ (h >>> 15), 0x85ebca6b);
  return ((h ^ (h >>> 13)) >>> 0) / 2 ** 32;
}

/** Calls paint for each point of a grid that could touch a square. */
export function scatter(west: number, south: number, side: number, spacing: number, paint: (i: number, j: number) => void): void {
  for (let j = Math.floor(south / spacing) - 1; j * spacing <= south + side + spacing; j++) {
    for (let i = Math.floor(west / spacing) - 1; i * spacing <= west + side + spacing; i++) paint(i, j);
  }
}
