import { find, make } from './dom.ts';

export function showLegend(id: string, entries: readonly { colour: string; label: string }[]): void {
  find(id, HTMLElement).replaceChildren(
    ...entries.map(({ colour, label }) => {
      const dot = make('i');
      dot.style.background = colour;
      return make('span', '', dot, label);
    }),
  );
}
