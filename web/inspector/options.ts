/** Gives a list its choices, keeping what is chosen. It is left alone while they are the same, or it would close as it is used. */
export function setOptions(select: HTMLSelectElement, options: [value: string, label: string][]): void {
  const wanted = JSON.stringify(options);
  if (select.dataset.options === wanted) return;
  const chosen = select.value;
  select.dataset.options = wanted;
  select.replaceChildren(...options.map(([value, label]) => new Option(label, value, false, value === chosen)));
}
