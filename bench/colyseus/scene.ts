// The plaza: players run at 5 m/s between random points of a 200 m square, and each sees 100 m.
const half = 100;
const sight = 100;
const speed = 5;
const cellSize = 25;
const side = (2 * half) / cellSize;

export function seeded(seed: number): () => number {
  let s = Math.imul(seed, 0x9e3779b1) >>> 0;
  return () => {
    s ^= s << 13;
    s ^= s >>> 17;
    s ^= s << 5;
    return (s >>> 0) / 2 ** 32;
  };
}

export class Runner {
  readonly number: number;
  x: number;
  z: number;
  yaw = 0;
  private toX = 0;
  private toZ = 0;
  private readonly random: () => number;

  constructor(number: number, random: () => number) {
    this.number = number;
    this.random = random;
    this.x = this.anywhere();
    this.z = this.anywhere();
    this.aim();
  }

  private anywhere(): number {
    return (this.random() * 2 - 1) * half;
  }

  private aim(): void {
    this.toX = this.anywhere();
    this.toZ = this.anywhere();
    this.yaw = Math.atan2(this.toX - this.x, this.toZ - this.z);
  }

  run(seconds: number): void {
    const dx = this.toX - this.x;
    const dz = this.toZ - this.z;
    const share = Math.min(1, (speed * seconds) / Math.sqrt(dx * dx + dz * dz));
    this.x += dx * share;
    this.z += dz * share;
    if (share === 1) this.aim();
  }

  sees(other: Runner): boolean {
    return (other.x - this.x) ** 2 + (other.z - this.z) ** 2 <= sight * sight;
  }
}

const cellOf = (metres: number): number => Math.max(0, Math.min(side - 1, Math.floor((metres + half) / cellSize)));

export class Grid<T extends Runner> {
  private readonly cells: T[][] = Array.from({ length: side * side }, () => []);

  fill(runners: T[]): void {
    for (const cell of this.cells) cell.length = 0;
    for (const runner of runners) this.cells[cellOf(runner.z) * side + cellOf(runner.x)]?.push(runner);
  }

  around({ x, z }: Runner): T[][] {
    const near: T[][] = [];
    for (let row = cellOf(z - sight); row <= cellOf(z + sight); row++) {
      near.push(...this.cells.slice(row * side + cellOf(x - sight), row * side + cellOf(x + sight) + 1));
    }
    return near;
  }
}
