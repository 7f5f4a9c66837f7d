import type { Emitter } from '../emitter.js';
import { ProtocolError } from '../errors.js';
import type { ClientEvents, Stats } from '../types.js';
import { BitReader } from '../wire/bits.js';
import { itemAt, Reader } from '../wire/bytes.js';
import { ORIGIN, readCode, type Update } from '../wire/codes.js';
import { readChange } from '../wire/deltas.js';
import { namesOf, readFields, readValue } from '../wire/values.js';
import type { Welcome } from '../wire/welcome.js';
import { Held } from './entity.js';
import { Track } from './track.js';

const OWNED = 1;
const RIDES = 2;

/** The entities of one connection, as the server's messages and updates tell of them. */
export class World {
  avatar: Held | undefined;
  /** The server time that is being drawn. */
  clock = 0;

  readonly #welcome: Welcome;
  readonly #entities: Map<bigint, Held>;
  readonly #events: Emitter<ClientEvents>;
  readonly #stats: Stats;
  readonly #slots: (Held | undefined)[] = [];
  #avatarId = 0n;

  constructor(welcome: Welcome, entities: Map<bigint, Held>, events: Emitter<ClientEvents>, stats: Stats) {
    this.#welcome = welcome;
    this.#entities = entities;
    this.#events = events;
    this.#stats = stats;
  }

  advance(clock: number): void {
    this.clock = clock;
    for (const entity of this.#slots) entity?.track.advance(clock);
  }

  /** Makes every entity leave. */
  clear(): void {
    for (const entity of this.#slots) if (entity) this.#remove(entity);
  }

  enter(reader: Reader, tick: number): void {
    const slot = reader.uvarint();
    const id = reader.id();
    if (slot > 0xffff || this.#slots[slot] || this.#entities.has(id)) throw new ProtocolError(`entity ${id} cannot enter slot ${slot}`);
    const kind = reader.oneOf(this.#welcome.kinds, 'kind');
    const flags = reader.uvarint();
    if (flags > (OWNED | RIDES)) throw new ProtocolError(`entity ${id} has unknown flags`);
    const owned = (flags & OWNED) !== 0;
    const space = reader.string();
    const gap = reader.uvarint();
    const track = new Track(this.#welcome, readPose(reader, tick), gap, this.clock);
    const entity = new Held(id, kind, owned, space, slot, tick, track, this.#welcome.tickRate);
    if (flags & RIDES) this.#seat(entity, reader.id());
    const fields = kind.fields.filter((field) => owned || !field.owner);
    readFields(reader, fields, entity.fields);
    this.#slots[slot] = entity;
    this.#entities.set(id, entity);
    if (id === this.#avatarId) this.avatar = entity;
    this.#events.emit('enter', entity);
    for (const name of fields.flatMap(namesOf)) this.#events.emit('change', entity, name);
  }

  leave(reader: Reader): void {
    this.#remove(this.#held(reader));
  }

  fields(reader: Reader): void {
    const entity = this.#held(reader);
    const changed: string[] = [];
    while (reader.left > 0) {
      const key = reader.uvarint();
      const field = itemAt(entity.schema.fields, Math.floor(key / 2), 'field');
      if (readChange(reader, entity.fields, field, key % 2 === 1)) changed.push(...namesOf(field));
    }
    // Only now, so that a listener sees together the fields that changed together.
    for (const name of changed) this.#events.emit('change', entity, name);
  }

  gap(reader: Reader): void {
    this.#held(reader).track.promise(reader.uvarint());
  }

  space(reader: Reader, tick: number): void {
    const entity = this.#held(reader);
    const { frame } = entity.track;
    entity.space = reader.string();
    entity.track.restart(readPose(reader, tick));
    this.#seat(entity, reader.left > 0 ? reader.id() : 0n);
    if (entity.track.frame !== frame) entity.prediction?.restart();
    this.#events.emit('move', entity);
  }

  event(reader: Reader, tick: number, ofEntity: boolean): void {
    const entity = ofEntity ? this.#held(reader) : undefined;
    const { name, type } = reader.oneOf(this.#welcome.events, 'event');
    this.#events.emit('event', { name, entity, tick, value: readValue(reader, type) });
  }

  chunk(reader: Reader): void {
    const entity = this.#held(reader);
    const key = reader.uvarint();
    const stream = itemAt(entity.schema.streams, Math.floor(key / 2), 'stream');
    this.#events.emit('chunk', { entity, stream, keyframe: key % 2 === 1, data: reader.rest().slice() });
  }

  setAvatar(id: bigint): void {
    this.#avatarId = id;
    this.avatar = this.#entities.get(id);
  }

  /** Reads a packet's updates. Returns false if a baseline was missing. */
  updates(bits: BitReader, packetTick: number): boolean {
    const order = bits.bits(3);
    const usual = bits.unsigned(2);
    let whole = true;
    for (let slot = 0; !bits.done; slot++) {
      let tick = packetTick;
      let age = usual;
      if (bits.bits(1) === 0) {
        const plain = bits.bits(1);
        slot += plain + bits.unsigned(order);
        if (!plain) {
          tick -= bits.unsigned(0);
          age = bits.unsigned(3);
        }
      }
      slot &= 0xffff;
      const entity = this.#slots[slot];
      const wanted = entity && packetTick >= entity.enteredAt;
      const base = wanted && age > 0 ? entity.track.baseline(tick - age) : ORIGIN;
      const update = readCode(bits, base ?? ORIGIN, age, tick);
      if (!base) whole = false;
      else if (wanted && entity.track.add(update)) {
        this.#stats.updates++;
        if (entity.track.newest === update) this.#events.emit('move', entity);
      }
    }
    return whole;
  }

  #held(reader: Reader): Held {
    const slot = reader.uvarint();
    const entity = this.#slots[slot];
    if (!entity) throw new ProtocolError(`slot ${slot} is empty`);
    return entity;
  }

  #seat(rider: Held, id: bigint): void {
    const mount = this.#entities.get(id);
    if (mount === rider || (!mount && id !== 0n)) throw new ProtocolError(`entity ${rider.id} cannot ride ${id}`);
    // Until its own message comes, the mount may still ride this one.
    for (let under = mount; under; under = under.mount) if (under.mount === rider) under.mount = undefined;
    rider.mount = mount;
  }

  #remove(entity: Held): void {
    this.#slots[entity.slot] = undefined;
    this.#entities.delete(entity.id);
    if (entity === this.avatar) this.avatar = undefined;
    this.#events.emit('leave', entity);
  }
}

function readPose(reader: Reader, messageTick: number): Update {
  const tick = messageTick - reader.uvarint();
  return readCode(new BitReader(new Reader(reader.blob())), ORIGIN, 0, tick);
}
