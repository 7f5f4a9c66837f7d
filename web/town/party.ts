import { find, make, setText } from '../dom.ts';
import { complain } from './chat.ts';
import type { Scene } from './scene.ts';
import { FULL_HEALTH, healthColour, type Of } from './town.ts';

const number = find('party-number', HTMLInputElement);

function whereIs(member: Of<'Player'>, scene: Scene): string {
  if (member.fields.Dead) return 'fallen';
  if (member.owned) return '';
  if (member.space !== scene.space) return member.space ? 'in a cellar' : 'in town';
  return `${Math.round(scene.away(member))} m`;
}

function row(name: string, health: number, where: string): HTMLElement {
  const bar = make('i');
  bar.style.width = `${(100 * health) / FULL_HEALTH}%`;
  bar.style.background = healthColour(health);
  const item = make('li', '', make('bdi', '', name), make('small', '', where), make('span', 'bar', bar));
  item.title = `${health} health`;
  return item;
}

/** The form that joins or leaves a party, and the list of its members. */
export class PartyPanel {
  #shown = '';

  constructor(current: () => Scene | undefined) {
    find('join', HTMLFormElement).addEventListener('submit', (event) => {
      event.preventDefault();
      number.blur();
      const { client, me } = current() ?? {};
      if (client && me) client.command(me.id, 'JoinParty', { Party: me.fields.Party ? 0 : Number(number.value) }).catch(complain);
    });
  }

  show(scene: Scene): void {
    const { client, me, party } = scene;
    const joined = me?.fields.Party ?? 0;
    find('party', HTMLElement).hidden = !me;
    number.hidden = number.disabled = joined !== 0;
    setText('party-title', joined ? `Party ${joined}` : 'Party');
    setText('party-button', joined ? 'Leave' : 'Join');
    const rows = [...(party?.fields.Members.keys() ?? [])]
      .map((id) => client.entities.get(id))
      .filter((member) => member?.kind === 'Player')
      .map((member) => [member.fields.Name, member.fields.Health, whereIs(member, scene)] as const);
    const shown = JSON.stringify(rows);
    if (shown !== this.#shown) find('members', HTMLElement).replaceChildren(...rows.map((each) => row(...each)));
    this.#shown = shown;
  }
}
