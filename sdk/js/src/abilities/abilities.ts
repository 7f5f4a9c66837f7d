import { Emitter } from '../emitter.js';
import { asError } from '../errors.js';
import type { Client, GameEvent, GameTypes, StreamChunk } from '../types.js';
import { compact, type Integer } from '../wire/bytes.js';
import { type CastAim, type Effect, makeEffect, pathOf, startOf } from './effect.js';
import { AbilityParser, type Cast, type Learned, seedAfter } from './messages.js';
import { readTemplates, type Template } from './templates.js';

// The server says nothing of an input that it never got, so a request cannot be awaited for ever.
const ANSWER_MS = 1000;

export interface Refusal {
  readonly ability: Integer;
  /** That of the effect which was shown for it. */
  readonly seed: number;
  readonly reason: string;
}

/** What each listener of `Abilities` is given. */
export interface AbilityEvents {
  /** Someone in view has cast. The avatar's own requests are told at once, and not again. */
  cast: [effect: Effect];
  /** The server refused one of the avatar's casts, or never answered. */
  refused: [refusal: Refusal];
  /** A caster's stream could not be read, or a held ability could not be cast. */
  error: [error: Error];
}

interface Caster {
  readonly parser: AbilityParser;
  readonly known: Map<Integer, Learned>;
  /** About when it entered. Of the casts that come from before, only projectiles are still to be seen. */
  readonly since: number;
}

/** Follows what everyone in view knows and casts, and casts for the avatar. Make it before the client's first `update`. */
export class Abilities<G extends GameTypes = GameTypes> {
  readonly #client: Client;
  readonly #events = new Emitter<AbilityEvents>();
  readonly #casters = new Map<bigint, Caster>();
  #templates: Template[];
  /** Those that have no answer yet, oldest first. */
  #requests: { ability: Integer; seed: number; at: number }[] = [];
  #held: { ability: Integer; aim: CastAim | (() => CastAim) } | undefined;

  constructor(client: Client<G>) {
    const untyped = client as unknown as Client;
    this.#client = untyped;
    this.#templates = readTemplates(client.shared('abilities'));
    untyped.on('chunk', (chunk) => this.#guarded(() => this.#read(chunk)));
    untyped.on('event', (event) => this.#hear(event));
    untyped.on('leave', (entity) => this.#casters.delete(entity.id));
    untyped.on('tick', () => this.#guarded(() => this.#channel()));
    untyped.on('reconnect', () => {
      this.#templates = readTemplates(client.shared('abilities'));
      this.#requests = [];
    });
  }

  /** Adds a listener, and returns a function that removes it. */
  on<Name extends keyof AbilityEvents>(name: Name, listener: (...args: AbilityEvents[Name]) => void): () => void {
    return this.#events.on(name, listener);
  }

  /** What a caster has learned, by ability. */
  known(casterId: bigint): ReadonlyMap<Integer, Learned> {
    return this.#casters.get(casterId)?.known ?? new Map();
  }

  template(id: Integer): Template | undefined {
    return this.#templates.find((template) => template.id === Number(id));
  }

  /**
   * Asks the server to cast, and shows the cast at once. It leaves cooldowns to the server, which may refuse.
   *
   * @returns The effect; or nothing, if the avatar does not know the ability or the client cannot `act` now.
   */
  cast(ability: Integer, aim: CastAim): Effect | undefined {
    const client = this.#client;
    const { avatar } = client;
    const caster = avatar && this.#casters.get(avatar.id);
    if (!caster) return undefined;
    const seed = this.#requests.reduce(seedAfter, caster.parser.nextSeed);
    const { origin, direction, target = 0n } = aim;

    const learned = caster.known.get(compact(ability));
    const template = learned && this.template(learned.template);
    let effect: Effect | undefined;
    if (template) {
      const start = startOf(template, avatar, aim, client.entities.get(target));
      const cast = { ability: learned.ability, mode: template.mode, seed, tick: client.tick, spawnTick: client.drawnTick, target, start };
      effect = makeEffect(
        { ...cast, requested: true, caster: avatar.id, predicted: true, template, events: learned.events },
        client.tickRate,
      );
    }

    // One that is not known is still sent, so that the server's refusal says why.
    const request = {
      Ability: ability,
      Seed: seed,
      Target: target,
      Origin: { X: origin.x, Y: origin.y, Z: origin.z },
      Direction: [direction.x, direction.y, direction.z],
    };
    if (!client.act('CastRequest', request, effect && pathOf(effect))) return undefined;
    this.#requests.push({ ability, seed, at: performance.now() });
    if (effect) this.#events.emit('cast', effect);
    return effect;
  }

  /** Casts on each tick until `release` or a refusal. To follow the player's aim, call it again or give a function. */
  hold(ability: Integer, aim: CastAim | (() => CastAim)): void {
    this.#held = { ability, aim };
  }

  /** Stops casting what is held. */
  release(): void {
    this.#held = undefined;
  }

  #channel(): void {
    const tooOld = performance.now() - ANSWER_MS - 3 * this.#client.stats.roundTripMs;
    for (let [lost] = this.#requests; lost && lost.at < tooOld; [lost] = this.#requests) {
      this.#requests.shift();
      this.#events.emit('refused', { ability: lost.ability, seed: lost.seed, reason: 'the request was lost' });
    }
    const held = this.#held;
    // Queuing behind another action would make the rest of the channel late.
    if (held && this.#client.waitingActions === 0) this.cast(held.ability, typeof held.aim === 'function' ? held.aim() : held.aim);
  }

  #read({ entity, stream, keyframe, data }: StreamChunk): void {
    if (stream !== 'Abilities') return;
    if (keyframe) this.#casters.set(entity.id, { parser: new AbilityParser(entity.id), known: new Map(), since: this.#client.drawnTick });
    const caster = this.#casters.get(entity.id);
    if (!caster) return;
    for (const message of caster.parser.parse(data, this.#client.tick)) {
      if (message.type === 'learned') caster.known.set(message.ability, message);
      else if (message.type === 'forgot') caster.known.delete(message.ability);
      else if (message.type !== 'cast') continue;
      else if (message.requested && entity === this.#client.avatar) this.#requests.shift();
      else this.#show(entity.id, caster.known.get(message.ability), message, caster.since);
    }
  }

  #show(caster: bigint, learned: Learned | undefined, cast: Cast, since: number): void {
    const template = learned && this.template(learned.template);
    if (!template) this.#events.emit('error', new Error(`entity ${caster} cast ability ${cast.ability}, whose template is unknown`));
    else if (cast.tick >= since || template.speed > 0)
      this.#events.emit('cast', makeEffect({ ...cast, caster, predicted: false, template, events: learned.events }, this.#client.tickRate));
  }

  #hear({ name, entity, value }: GameEvent): void {
    if (name !== 'CastRefused' || (entity && entity !== this.#client.avatar)) return;
    const { Ability, Seed, Reason } = value as { Ability: bigint; Seed: number; Reason: string };
    this.#requests.shift();
    if (this.#held && compact(this.#held.ability) === compact(Ability)) this.release();
    this.#events.emit('refused', { ability: compact(Ability), seed: Seed, reason: Reason });
  }

  #guarded(work: () => void): void {
    try {
      work();
    } catch (error) {
      this.#events.emit('error', asError(error));
    }
  }
}
