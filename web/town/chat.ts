import { find, make } from '../dom.ts';
import type { Scene } from './scene.ts';
import { reasonOf } from './town.ts';

const KEPT_LINES = 40;
const lines = find('lines', HTMLElement);
const draft = find('draft', HTMLInputElement);
const channel = find('channel', HTMLButtonElement);

function addLine(line: HTMLElement): void {
  lines.append(line);
  if (lines.children.length > KEPT_LINES) lines.firstElementChild?.remove();
  lines.scrollTop = lines.scrollHeight;
}

/** Tells the player why a command failed. */
export function complain(error: unknown): void {
  addLine(make('p', 'refusal', reasonOf(error)));
}

export class Chat {
  #scene: Scene | undefined;
  #toParty = false;

  constructor() {
    addEventListener('keydown', (event) => {
      if (event.key === 'Escape') draft.blur();
      const taken = event.target instanceof Element && event.target.matches('input[type=text], button, summary');
      if (event.key !== 'Enter' || taken) return;
      event.preventDefault();
      draft.focus();
    });
    channel.addEventListener('click', () => {
      this.#tune(!this.#toParty);
      draft.focus();
    });
    find('speak', HTMLFormElement).addEventListener('submit', (event) => {
      event.preventDefault();
      this.#send(draft.value.trim());
    });
  }

  listen(scene: Scene): void {
    this.#scene = scene;
    scene.client.on('event', ({ name, entity, value }) => {
      if (name === 'Line') addLine(make('p', entity?.kind === 'Party' ? 'party' : '', make('bdi', '', value.From), ' ', value.Text));
    });
  }

  show({ me }: Scene): void {
    find('chat', HTMLElement).hidden = !me;
    if (!me) return;
    channel.disabled = me.fields.Party === 0;
    if (channel.disabled && this.#toParty) this.#tune(false);
  }

  #tune(toParty: boolean): void {
    this.#toParty = toParty;
    channel.textContent = toParty ? 'Party' : 'Town';
    channel.classList.toggle('party', toParty);
  }

  #send(Text: string): void {
    const { client, me } = this.#scene ?? {};
    draft.value = '';
    draft.blur();
    if (!Text || !client || !me) return;
    client.command(me.id, 'Say', { Text, ToParty: this.#toParty }).catch((error: unknown) => {
      // It need not be typed again.
      draft.value ||= Text;
      complain(error);
    });
  }
}
