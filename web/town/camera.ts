import type { Vec3 } from '@throng/client';
import { type Surface, surface } from '../dom.ts';

const GLIDE_MS = 350;
const LONGEST_GLIDE = 12;

/** Looks straight down, with +X to the right and +Z up the screen. */
export class Camera {
  x = 0;
  z = 0;
  /** Pixels in a metre. */
  scale = 0;
  width = 0;
  height = 0;
  #wanted = 0;
  #seat: bigint | undefined;
  #slip = { x: 0, z: 0, at: 0 };

  /** Follows a point. When its seat changes, as on mounting a horse, it glides over the short jump. */
  follow(to: Vec3, seat: bigint | undefined, now: number): void {
    const slip = { x: this.x - to.x, z: this.z - to.z, at: now };
    if (seat !== this.#seat && Math.hypot(slip.x, slip.z) < LONGEST_GLIDE) this.#slip = slip;
    this.#seat = seat;
    const left = Math.max(0, 1 - (now - this.#slip.at) / GLIDE_MS) ** 2;
    this.x = to.x + this.#slip.x * left;
    this.z = to.z + this.#slip.z * left;
  }

  /** Returns the surface for this frame. */
  begin(canvas: HTMLCanvasElement): Surface {
    const drawn = surface(canvas);
    this.width = drawn.width;
    this.height = drawn.height;
    this.#wanted ||= Math.max(11, Math.hypot(this.width, this.height) / 110);
    const left = this.#wanted - this.scale;
    this.scale = this.scale && Math.abs(left) > this.scale / 200 ? this.scale + left / 4 : this.#wanted;
    return drawn;
  }

  get zooming(): boolean {
    return this.scale !== this.#wanted;
  }

  zoom(factor: number): void {
    this.#wanted = Math.max(2.2, Math.min(this.#wanted * factor, 48));
  }

  left(x: number): number {
    return this.width / 2 + (x - this.x) * this.scale;
  }

  top(z: number): number {
    return this.height / 2 - (z - this.z) * this.scale;
  }

  pointAt(left: number, top: number): Vec3 {
    return { x: this.x + (left - this.width / 2) / this.scale, y: 0, z: this.z - (top - this.height / 2) / this.scale };
  }

  sees({ x, z }: Vec3, margin = 3): boolean {
    return Math.abs(x - this.x) < this.width / 2 / this.scale + margin && Math.abs(z - this.z) < this.height / 2 / this.scale + margin;
  }
}

export function addDisc(path: CanvasPath, x: number, y: number, radius: number): void {
  path.moveTo(x + radius, y);
  path.arc(x, y, radius, 0, 2 * Math.PI);
}

export function disc(g: CanvasRenderingContext2D, x: number, y: number, radius: number, fill: string | CanvasPattern): void {
  g.beginPath();
  addDisc(g, x, y, radius);
  g.fillStyle = fill;
  g.fill();
}

export function ring(g: CanvasRenderingContext2D, x: number, y: number, radius: number, colour: string, width: number): void {
  g.beginPath();
  addDisc(g, x, y, radius);
  g.strokeStyle = colour;
  g.lineWidth = width;
  g.stroke();
}

export function label(g: CanvasRenderingContext2D, text: string, x: number, y: number, colour: string, size = 12): void {
  g.font = `600 ${size}px system-ui, sans-serif`;
  g.textAlign = 'center';
  g.lineJoin = 'round';
  g.lineWidth = 3;
  g.strokeStyle = '#0e1116c0';
  g.strokeText(text, x, y);
  g.fillStyle = colour;
  g.fillText(text, x, y);
}
