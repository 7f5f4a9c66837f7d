import { find, make } from '../dom.ts';
import { ask, type Key } from './api.ts';

const inputs = new Map<string, HTMLInputElement>();
const outcome = find('outcome', HTMLElement);

const changed = (input: HTMLInputElement): boolean => input.value !== input.defaultValue;

function build(keys: Key[]): void {
  const groups = new Map<string, HTMLFieldSetElement>();
  for (const key of keys) {
    const dot = key.name.lastIndexOf('.');
    const table = key.name.slice(0, dot);
    const group = groups.get(table) ?? make('fieldset', '', make('legend', '', table));
    const input = make('input');
    input.type = 'text';
    input.name = key.name;
    input.title = `${key.limits} (${key.unit})`;
    input.addEventListener('input', () => input.classList.toggle('changed', changed(input)));
    group.append(make('label', '', key.name.slice(dot + 1), input));
    groups.set(table, group);
    inputs.set(key.name, input);
  }
  find('keys', HTMLElement).replaceChildren(...groups.values());
}

/** Shows the settings in force, but for any that the operator is changing. */
export function showSettings(all: Key[]): void {
  const keys = all.filter((key) => key.live);
  if (inputs.size === 0) build(keys);
  for (const key of keys) {
    const input = inputs.get(key.name);
    if (!input || input.defaultValue === key.text) continue;
    if (!changed(input)) input.value = key.text;
    input.defaultValue = key.text;
    input.classList.toggle('changed', changed(input));
  }
}

find('settings', HTMLFormElement).addEventListener('submit', async (event) => {
  event.preventDefault();
  const edited = [...inputs.values()].filter(changed);
  outcome.classList.remove('bad');
  if (edited.length === 0) {
    outcome.textContent = 'Nothing has changed.';
    return;
  }
  try {
    const body = JSON.stringify(Object.fromEntries(edited.map((input) => [input.name, input.value])));
    const { warnings } = await ask<{ warnings: string[] }>('api/settings', { method: 'PATCH', body });
    for (const input of edited) {
      input.defaultValue = input.value;
      input.classList.remove('changed');
    }
    outcome.textContent = ['Applied, until the server restarts or reloads.', ...warnings].join('\n');
  } catch (error) {
    outcome.classList.add('bad');
    outcome.textContent = `Nothing was applied. ${String(error instanceof Error ? error.message : error).replaceAll('the request:1: ', '')}`;
  }
});
