// Everything that is shown goes through textContent, so that a name is only ever text.

/** Returns the page's element with an id, which must be of the given sort. */
export function find<T extends HTMLElement>(id: string, sort: new () => T): T {
  const found = document.getElementById(id);
  if (!(found instanceof sort)) throw new Error(`the page has no ${sort.name} named ${id}`);
  return found;
}

export function make<K extends keyof HTMLElementTagNameMap>(
  tag: K,
  className = '',
  ...children: (Node | string)[]
): HTMLElementTagNameMap[K] {
  const element = document.createElement(tag);
  element.className = className;
  element.append(...children);
  return element;
}

export function setText(id: string, text: string): void {
  const element = find(id, HTMLElement);
  if (element.textContent !== text) element.textContent = text;
}

export interface Surface {
  g: CanvasRenderingContext2D;
  width: number;
  height: number;
}

/** Fits a canvas's pixels to its size on the screen, and returns it ready to draw on in CSS pixels. */
export function surface(canvas: HTMLCanvasElement): Surface {
  const { clientWidth: width, clientHeight: height } = canvas;
  const density = Math.min(2, devicePixelRatio);
  if (canvas.width !== Math.round(width * density) || canvas.height !== Math.round(height * density)) {
    canvas.width = Math.round(width * density);
    canvas.height = Math.round(height * density);
  }
  const g = canvas.getContext('2d');
  if (!g) throw new Error('this browser cannot draw on a canvas');
  g.setTransform(density, 0, 0, density, 0, 0);
  return { g, width, height };
}

export function count(n: number, digits = 0): string {
  return n.toLocaleString('en', { minimumFractionDigits: digits, maximumFractionDigits: digits });
}
