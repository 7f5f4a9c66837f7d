import type { Of, Thing, TownClient } from './town.ts';

/** Sorts out, once a frame, what the client holds. That includes things in other spaces, such as the party and its members. */
export class Scene {
  readonly client: TownClient;
  /** The player's own entity, which is not the avatar while it rides a horse. */
  me: Of<'Player'> | undefined;
  party: Of<'Party'> | undefined;
  cellar: Of<'Cellar'> | undefined;
  space = '';
  /** What is in that space. */
  readonly things: Thing[] = [];

  constructor(client: TownClient) {
    this.client = client;
  }

  refresh(): void {
    const { avatar, entities } = this.client;
    this.space = avatar?.space ?? this.me?.space ?? '';
    this.me = this.party = this.cellar = undefined;
    this.things.length = 0;
    for (const e of entities.values()) {
      if (e.kind === 'Player' && e.owned) this.me = e;
      if (e.kind === 'Party') this.party = e;
      if (e.space !== this.space) continue;
      if (e.kind === 'Cellar') this.cellar = e;
      else this.things.push(e);
    }
  }

  /** How far something is from the player, in metres. */
  away({ pose: { position } }: Thing): number {
    const here = this.me?.pose.position;
    return here ? Math.hypot(position.x - here.x, position.z - here.z) : Number.POSITIVE_INFINITY;
  }
}
