/** The colours of update rates, fastest first. Each is for the gaps, in ticks, up to its own. */
export const rates = [
  { gap: 1, colour: '#ff6b57', label: 'every tick' },
  { gap: 3, colour: '#ffb03a', label: '2–3 ticks' },
  { gap: 12, colour: '#d9e84f', label: '4–12' },
  { gap: 60, colour: '#4fd6b0', label: '13–60' },
  { gap: Number.POSITIVE_INFINITY, colour: '#5aa7ff', label: 'slower' },
] as const;

export const quiet = { colour: '#7b8494', label: 'quiet' } as const;

export function rateColour(gap: number): string {
  return gap === 0 ? quiet.colour : (rates.find((rate) => gap <= rate.gap) ?? quiet).colour;
}

/** Steps by the golden angle, so that any number of workers are told apart. */
export function workerColour(index: number, alpha = 1, lightness = 62): string {
  return `hsl(${(205 + index * 137.5) % 360} 55% ${lightness}% / ${alpha})`;
}
