import { count, surface } from '../dom.ts';

export interface Series {
  colour: string;
  values: number[];
}

/** Returns the least of 1, 2, 4, 10, 20… that is above a value, so that its half is a round number too. */
function ceiling(value: number): number {
  const power = 10 ** Math.floor(Math.log10(Math.max(value, 0.1)));
  return ([2, 4].find((step) => step * power > value) ?? 10) * power;
}

/** Draws one value a second, with the newest at the right. */
export function drawChart(canvas: HTMLCanvasElement, all: Series[]): void {
  const { g, width, height } = surface(canvas);
  const seconds = Math.max(30, ...all.map((s) => s.values.length - 1));
  const top = ceiling(Math.max(0, ...all.flatMap((s) => s.values)));
  const [left, bottom] = [44, height - 18];
  const y = (value: number): number => bottom - (value / top) * (bottom - 8);
  g.clearRect(0, 0, width, height);
  g.font = '11px system-ui, sans-serif';
  g.textAlign = 'right';
  g.textBaseline = 'middle';
  for (const value of [0, top / 2, top]) {
    g.fillStyle = '#ffffff1c';
    g.fillRect(left, y(value), width - left, 1);
    g.fillStyle = '#9aa4b2';
    g.fillText(count(value, top < 2 ? 1 : 0), left - 6, y(value));
  }
  g.fillText('now', width, height - 6);
  g.textAlign = 'left';
  g.fillText(`${seconds} s ago`, left, height - 6);
  for (const { colour, values } of all) {
    const x = (i: number): number => width - ((values.length - 1 - i) / seconds) * (width - left);
    g.beginPath();
    for (const [i, value] of values.entries()) g.lineTo(x(i), y(value));
    g.strokeStyle = colour;
    g.lineWidth = 1.5;
    g.stroke();
    g.lineTo(width, bottom);
    g.lineTo(x(0), bottom);
    g.fillStyle = `${colour}22`;
    g.fill();
  }
}
