import type { Emitter } from './emitter.js';
import { ProtocolError } from './errors.js';
import { Commands } from './input/commands.js';
import { type Encoded, Inputs } from './input/inputs.js';
import { Prediction, type Predictor } from './input/prediction.js';
import type { Connection } from './net/connection.js';
import type { Welcomed } from './net/dialler.js';
import type { Sink } from './net/link.js';
import type { ClientEvents, Stats } from './types.js';
import { BitReader } from './wire/bits.js';
import { near, Reader } from './wire/bytes.js';
import type { Welcome } from './wire/welcome.js';
import { Clock } from './world/clock.js';
import type { Held } from './world/entity.js';
import { World } from './world/world.js';

enum Type {
  Welcome = 1,
  Tick,
  Clock,
  Enter,
  Leave,
  Fields,
  Gap,
  Space,
  Event,
  Notice,
  Avatar,
  Result,
  Chunk,
  Correction,
  Pace,
  Gateways,
}

/** What carries on from one connection to the next. */
export interface Lasting {
  readonly entities: Map<bigint, Held>;
  readonly events: Emitter<ClientEvents>;
  readonly stats: Stats;
  standing: Encoded | undefined;
  predictor: Predictor | undefined;
  /** Takes the place of the drawing clock, to replay a trace. */
  readonly clock: (() => number) | undefined;
}

/** All that starts from nothing with each connection, and the order of a frame. */
export class Session implements Sink {
  readonly connection: Connection;
  readonly welcome: Welcome;
  readonly world: World;
  readonly inputs = new Inputs();
  readonly commands: Commands;
  /** The newest tick that the server has named. */
  tick: number;
  /** Where the session can resume, and when the gateway asked the client to move there. */
  gateways: string[] = [];
  askedToMoveAt: number | undefined;

  readonly #lasting: Lasting;
  readonly #clock: Clock;
  #prediction: Prediction | undefined;
  #messageTick: number;
  #packetTick: number;
  #utc: { tick: number; micros: number };
  #frameAt: number | undefined;

  constructor({ connection, welcome }: Welcomed, lasting: Lasting) {
    this.connection = connection;
    this.welcome = welcome;
    this.#lasting = lasting;
    this.world = new World(welcome, lasting.entities, lasting.events, lasting.stats);
    this.commands = new Commands(welcome.commands, (message) => connection.link.write(message));
    this.tick = this.#messageTick = this.#packetTick = welcome.tick;
    this.#utc = { tick: welcome.tick, micros: welcome.utc };
    this.#clock = new Clock(welcome.tickRate, welcome.delay, welcome.tick, connection.welcomedAt);
    this.world.advance(this.#clock.read(connection.welcomedAt));
  }

  timeOf(tick: number): Date {
    return new Date(this.#utc.micros / 1000 + ((tick - this.#utc.tick) * 1000) / this.welcome.tickRate);
  }

  /** Inputs come first, since they answer the picture of the frame before. */
  frame(now: number): void {
    const { connection, inputs, world } = this;
    const { events, stats, clock } = this.#lasting;
    const elapsedMs = now - (this.#frameAt ?? now);
    this.#frameAt = now;

    let made = false;
    for (let due = inputs.advance((elapsedMs * this.welcome.tickRate) / 1000); due > 0 && !connection.ending; due--) {
      this.#followAvatar();
      events.emit('tick');
      if (inputs.make(world.clock, this.#lasting.standing, this.#prediction)) made = true;
    }
    this.#prediction?.advance(elapsedMs, inputs.fraction);
    world.advance(clock ? clock() : this.#clock.read(now));

    connection.attach(this);
    connection.read();
    this.#followAvatar();
    connection.link.flush(performance.now(), inputs.payload(), made);
    stats.roundTripMs = connection.link.roundTripMs;
    stats.delayMs = this.#clock.delayMs;
  }

  message(data: Uint8Array): void {
    const { world } = this;
    const reader = new Reader(data);
    switch (reader.u8()) {
      case Type.Welcome:
        throw new ProtocolError('a second welcome came');
      case Type.Tick:
        this.#messageTick += reader.uvarint();
        this.tick = Math.max(this.tick, this.#messageTick);
        break;
      case Type.Clock:
        this.#utc = { tick: this.#messageTick, micros: Number(reader.varint64()) };
        break;
      case Type.Enter:
        world.enter(reader, this.#messageTick);
        break;
      case Type.Leave:
        world.leave(reader);
        break;
      case Type.Fields:
        world.fields(reader);
        break;
      case Type.Gap:
        world.gap(reader);
        break;
      case Type.Space:
        world.space(reader, this.#messageTick);
        break;
      case Type.Event:
        world.event(reader, this.#messageTick, true);
        break;
      case Type.Notice:
        world.event(reader, this.#messageTick, false);
        break;
      case Type.Avatar:
        world.setAvatar(reader.id());
        break;
      case Type.Result:
        this.commands.settle(reader);
        break;
      case Type.Chunk:
        world.chunk(reader);
        break;
      case Type.Correction:
        if (this.#prediction?.correct(reader)) this.#lasting.stats.corrections++;
        break;
      case Type.Pace:
        this.inputs.toLose = reader.uvarint();
        break;
      case Type.Gateways:
        if (reader.bool() && this.welcome.resumeMs > 0) this.askedToMoveAt ??= performance.now();
        for (this.gateways = []; reader.left > 0; ) this.gateways.push(reader.string());
        break;
    }
  }

  payload(data: Uint8Array, at: number): boolean {
    const reader = new Reader(data);
    const head = reader.u16();
    const tick = near(head >> 1, 15, this.tick);
    this.tick = Math.max(this.tick, tick);
    if (tick > this.#packetTick) {
      this.#packetTick = tick;
      this.#clock.heard(tick, at);
    }
    if (head & 1) this.inputs.acknowledge(reader.u8());
    return reader.left === 0 || this.world.updates(new BitReader(reader), tick);
  }

  /** Starts predicting afresh if the avatar or the game's step is another. */
  #followAvatar(): void {
    const { avatar } = this.world;
    const { predictor } = this.#lasting;
    const old = this.#prediction;
    if (old && old.avatar === avatar && old.predictor === predictor) return;
    if (old) old.avatar.prediction = undefined;
    this.#prediction = avatar && predictor && new Prediction(avatar, predictor);
    if (avatar) avatar.prediction = this.#prediction;
  }
}
