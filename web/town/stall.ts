import { find, make, setText } from '../dom.ts';
import type { Scene } from './scene.ts';
import { type Of, REACH, reasonOf } from './town.ts';

const panel = find('stall', HTMLElement);

/** The merchant's wares, shown until the player walks away. */
export class Stall {
  readonly #scene: Scene;
  #merchant: Of<'Merchant'> | undefined;
  #rows: { item: string; counts: HTMLElement }[] = [];

  constructor(scene: Scene) {
    this.#scene = scene;
    scene.client.on('event', (event) => {
      if (event.name === 'NoSale') setText('no-sale', `No sale: ${event.value.Reason}.`);
    });
  }

  get open(): boolean {
    return this.#merchant !== undefined;
  }

  toggle(merchant: Of<'Merchant'>): void {
    this.#merchant = this.open ? undefined : merchant;
    const prices = Object.entries(this.#scene.client.shared('prices') as Record<string, number>).sort((a, b) => a[1] - b[1]);
    this.#rows = [];
    setText('no-sale', '');
    find('wares', HTMLElement).replaceChildren(...prices.map(([item, price]) => this.#row(merchant, item, price)));
  }

  show(): void {
    const { client, me } = this.#scene;
    const merchant = this.#merchant;
    if (merchant && (client.entities.get(merchant.id) !== merchant || this.#scene.away(merchant) > REACH)) this.#merchant = undefined;
    panel.hidden = !this.open;
    if (!merchant || !me) return;
    setText('gold', `${me.fields.Gold ?? 0} gold`);
    for (const { item, counts } of this.#rows) {
      const text = `you have ${me.fields.Items?.get(item) ?? 0} · ${merchant.fields.Stock.get(item) ?? 0} left`;
      if (counts.textContent !== text) counts.textContent = text;
    }
  }

  #row(merchant: Of<'Merchant'>, item: string, price: number): HTMLElement {
    const [counts, buy] = [make('small'), make('button', '', `Buy for ${price}`)];
    buy.name = item;
    buy.addEventListener('click', () => {
      setText('no-sale', '');
      this.#scene.client.command(merchant.id, 'Buy', { Item: item }).catch((error: unknown) => setText('no-sale', reasonOf(error)));
    });
    this.#rows.push({ item, counts });
    return make('li', '', make('span', '', item), counts, buy);
  }
}
