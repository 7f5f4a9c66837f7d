import { find, setText } from '../dom.ts';
import type { Scene } from './scene.ts';
import { reasonOf } from './town.ts';

const name = find('name', HTMLInputElement);
const chosen = find('chosen', HTMLInputElement);

/** The player's name. With none, the client looks on until one is chosen. */
export class Naming {
  #joinedAs = '';

  constructor(first: string, current: () => Scene | undefined) {
    name.value = first;
    find('rename', HTMLFormElement).addEventListener('submit', (event) => {
      event.preventDefault();
      name.blur();
      current()?.client.close();
    });
    find('choose', HTMLFormElement).addEventListener('submit', (event) => {
      event.preventDefault();
      const Name = chosen.value.trim();
      current()
        ?.client.sessionCommand('ChooseName', { Name })
        .then(
          () => {
            name.value = this.#joinedAs = Name;
          },
          (error: unknown) => setText('no-name', reasonOf(error)),
        );
    });
  }

  /** Returns the name to join with. */
  take(): string {
    this.#joinedAs = name.value.trim();
    return this.#joinedAs;
  }

  get lookingOn(): boolean {
    return this.#joinedAs === '';
  }

  show({ client, me }: Scene): void {
    find('choose', HTMLElement).hidden = !this.lookingOn || me !== undefined || client.state !== 'connected';
    find('actions', HTMLElement).hidden = !me;
  }
}
