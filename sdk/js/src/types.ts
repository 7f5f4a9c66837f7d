import type { Quat, Vec3 } from './math.js';

/** The types of a game's values, by name. Give `connect` a narrower one to have them checked. */
export interface GameTypes {
  kinds: Record<string, object>;
  inputs: Record<string, unknown>;
  commands: Record<string, { value: unknown; reply: unknown }>;
  events: Record<string, unknown>;
}

type NameIn<T> = keyof T & string;
type Untyped<G extends GameTypes> = string extends keyof G['kinds'] ? true : false;
type FieldsOf<G extends GameTypes, Kind extends keyof G['kinds']> = Untyped<G> extends true ? Record<string, unknown> : G['kinds'][Kind];

/** A value as it may be written: a number or a bigint for either, and with any of a struct's fields left out. */
export type Written<T> = T extends number | bigint
  ? number | bigint
  : T extends string | boolean | Uint8Array | Date
    ? T
    : T extends ReadonlyMap<infer Key, infer Value>
      ? ReadonlyMap<Written<Key>, Written<Value>>
      : T extends object
        ? T extends readonly unknown[]
          ? { readonly [Index in keyof T]: Written<T[Index]> }
          : { readonly [Name in keyof T]?: Written<T[Name]> }
        : T;

export type TransportName = 'webtransport' | 'websocket';

export interface ConnectOptions {
  /** The player's name. */
  name?: string;
  /** A JWT that says who the player is. A session outlives it. Without one, the client is a guest. */
  token?: string;
  /**
   * Stands in for a token while a game is being made. Only a server on loopback believes it, and only if that server
   * checks no tokens and lets in no other site's page.
   */
  account?: string;
  /** Use only this. By default it tries WebTransport, and falls back to WebSocket. */
  transport?: TransportName;
  /** Aborts connecting. It does nothing once `connect` has resolved. */
  signal?: AbortSignal;
}

export interface Pose {
  /** In metres. */
  position: Vec3;
  /** In metres a second. */
  velocity: Vec3;
  /** From −π to π. 0 faces +Z, and π/2 faces +X. */
  yaw: number;
  rotation: Quat;
}

/** What can be hit: a box of twice `half`, centred at `centre` and grown by `radius`. */
export interface Shape {
  readonly half: Readonly<Vec3>;
  readonly centre: Readonly<Vec3>;
  readonly radius: number;
}

/** An entity of one kind. */
export interface EntityOf<Kind extends string, Fields, G extends GameTypes = GameTypes> {
  readonly id: bigint;
  readonly kind: Kind;
  /** It belongs to this client. */
  readonly owned: boolean;
  /** The name of its space: empty for the overworld, and `NOWHERE` if it has no place. A subscription's may not be the avatar's. */
  readonly space: string;
  /** What it rides, which is held too. Its poses are in the world's terms all the same. */
  readonly mount: Entity<G> | undefined;
  /** The server is sending no updates of it, so its pose may be old. */
  readonly quiet: boolean;
  /** The most ticks between its updates while it moves, as the server has promised. */
  readonly gap: number;
  readonly shape: Shape | undefined;
  /** Those that are only for its owner are missing from another's. Their values may change in place, so copy what you keep. */
  readonly fields: Readonly<Fields>;
  /** Where to draw it in this frame. The object is reused, so read it in each frame and copy what you keep. */
  readonly pose: Readonly<Pose>;
  /** Its newest update, with no delay or smoothing. */
  readonly latest: { readonly pose: Pose; readonly tick: number };
  /** The exact pose that the next action starts from: the prediction for a predicted avatar, and otherwise the latest. A predicted rider's mount counts as where it is drawn. */
  readonly predicted: Pose;
  /** The tick that its updates are drawn at, with a fraction. If they are rare, this is behind the client's. */
  readonly drawnTick: number;
}

/** Any of a game's entities. Testing `kind` narrows it. */
export type Entity<G extends GameTypes = GameTypes> = { [Kind in NameIn<G['kinds']>]: EntityOf<Kind, FieldsOf<G, Kind>, G> }[NameIn<
  G['kinds']
>];

/** The name of a field of any kind. */
export type FieldName<G extends GameTypes = GameTypes> = {
  [Kind in keyof G['kinds']]: FieldsOf<G, Kind> extends Record<string, never> ? never : NameIn<FieldsOf<G, Kind>>;
}[keyof G['kinds']];

/** The named fields, from whichever kinds have them. */
export type PredictedFields<G extends GameTypes, Names extends string> = {
  [Name in Names]: { [Kind in keyof G['kinds']]: Name extends keyof FieldsOf<G, Kind> ? FieldsOf<G, Kind>[Name] : never }[keyof G['kinds']];
};

/** Any of a game's inputs. Testing `name` narrows it. */
export type InputOf<G extends GameTypes = GameTypes> = {
  [Name in NameIn<G['inputs']>]: { readonly name: Name; readonly value: G['inputs'][Name] };
}[NameIn<G['inputs']>];

/** Any of a game's events. Testing `name` narrows it. A notice has no entity. */
export type GameEvent<G extends GameTypes = GameTypes> = {
  [Name in NameIn<G['events']>]: {
    readonly name: Name;
    readonly entity: Entity<G> | undefined;
    readonly tick: number;
    readonly value: G['events'][Name];
  };
}[NameIn<G['events']>];

/** The game's own bytes, on one of an entity's streams. A keyframe replaces all before it. */
export interface StreamChunk<G extends GameTypes = GameTypes> {
  readonly entity: Entity<G>;
  readonly stream: string;
  readonly keyframe: boolean;
  readonly data: Uint8Array;
}

/** What each of a client's listeners is given. */
export interface ClientEvents<G extends GameTypes = GameTypes> {
  /** An entity is now held, with all its fields. */
  enter: [entity: Entity<G>];
  /** A field has a new value. Each that an entity has is also told just after it enters. */
  change: [entity: Entity<G>, field: FieldName<G>];
  chunk: [chunk: StreamChunk<G>];
  /** An entity has a new `latest`, and perhaps another `space` or `mount`. */
  move: [entity: Entity<G>];
  event: [event: GameEvent<G>];
  leave: [entity: Entity<G>];
  /** An input is about to be made, so this is the last moment for `setInput` and `act`. */
  tick: [];
  /** The connection has failed, and the client is trying to resume. */
  lost: [];
  /** There is a new connection. Every entity has left, and is about to enter again. Unless `resumed`, the session is a new one. */
  reconnect: [resumed: boolean];
  /** It is over. There is no error after `close`, and a `DroppedError` after the server's goodbye. */
  close: [error: Error | undefined];
}

/** The path of an action, from which the client picks the targets whose drawing it tells the server of. */
export interface Aim {
  from: Vec3;
  direction: Vec3;
  length: number;
  radius?: number;
}

/** The avatar's pose, as a predicted step changes it. A rider's is relative to its mount. */
export interface Body {
  readonly position: Readonly<Vec3>;
  readonly yaw: number;
  readonly rotation: Readonly<Quat>;
  /** Adds to the position, and turns to face that way unless it is straight up or down. */
  move(by: Vec3): void;
  setPosition(position: Vec3): void;
  setYaw(yaw: number): void;
  setRotation(rotation: Quat): void;
}

/** Counts are totals over all of a client's connections. */
export interface Stats {
  bytesIn: number;
  bytesOut: number;
  packetsIn: number;
  packetsOut: number;
  /** Poses received. */
  updates: number;
  /** Predictions that the server put right. */
  corrections: number;
  reconnects: number;
  roundTripMs: number;
  /** How far the drawing is behind the newest state, with the allowance for jitter. */
  delayMs: number;
}

/** Faults to add in each direction, for trying a bad link. */
export interface Conditions {
  delayMs: number;
  /** The share of packets to lose, from 0 to 1. */
  loss: number;
}

/** A session with a server. `connect` makes one. */
export interface Client<G extends GameTypes = GameTypes> {
  readonly id: bigint;
  /** The entities that this client holds, by id. */
  readonly entities: ReadonlyMap<bigint, Entity<G>>;
  /** The entity that takes this client's input, while it is held. */
  readonly avatar: Entity<G> | undefined;
  /** Ticks in a second. */
  readonly tickRate: number;
  /** The newest tick that has been heard of. */
  readonly tick: number;
  /** The tick that is being drawn, with a fraction. */
  readonly drawnTick: number;
  readonly transport: TransportName;
  readonly state: 'connected' | 'reconnecting' | 'closed';
  readonly stats: Readonly<Stats>;
  /** Change its properties at any time. */
  readonly conditions: Conditions;
  /** How many actions have yet to go into an input. */
  readonly waitingActions: number;

  /**
   * Makes inputs, moves every pose on and reads what has come, calling listeners. Call it once a frame, before drawing. It never throws.
   * If the calls stop for 250 ms, as in a hidden tab, the client updates itself.
   *
   * @param nowMs The frame's time on the scale of `performance.now()`, such as `requestAnimationFrame` gives.
   */
  update(nowMs?: number): void;

  /** Adds a listener, and returns a function that removes it. What a listener throws is reported, and does no harm. */
  on<Name extends keyof ClientEvents>(name: Name, listener: (...args: ClientEvents<G>[Name]) => void): () => void;

  /** The server's time at a tick. */
  timeOf(tick: number): Date;

  /** What the game shares under a name, as parsed JSON. A 64-bit integer that is not safe as a number is a bigint. */
  shared(name: string): unknown;

  /** Sets the standing input, which is sent on each tick. Throws if the value does not fit the schema. */
  setInput<Name extends NameIn<G['inputs']>>(name: Name, value: Written<G['inputs'][Name]>): void;
  /** Stops sending a standing input. */
  setInput(name: null): void;

  /**
   * Sends an input that runs once. One goes on each tick. Throws if the value does not fit the schema.
   *
   * @returns False, having done nothing, if 4 are waiting or the client is not connected.
   */
  act<Name extends NameIn<G['inputs']>>(name: Name, value: Written<G['inputs'][Name]>, aim?: Aim): boolean;

  /**
   * Sends a command to an entity that takes it from this client, and resolves with its reply. It rejects with a `RefusedError` if the command did
   * not run, as when the client is not connected, or its handler refused it, and with an `UnknownOutcomeError` if it may have run.
   */
  command<Name extends NameIn<G['commands']>>(
    target: bigint,
    name: Name,
    value: Written<G['commands'][Name]['value']>,
  ): Promise<G['commands'][Name]['reply']>;

  /** Sends a command to the session, which needs no entity. It settles as `command` does. */
  sessionCommand<Name extends NameIn<G['commands']>>(
    name: Name,
    value: Written<G['commands'][Name]['value']>,
  ): Promise<G['commands'][Name]['reply']>;

  /**
   * Moves the avatar without waiting for the server. `step` must do what the server's handler does, and change nothing but its body and
   * fields, since it is run again after a correction. It is given each tick's action and then its standing input,
   * with `delta` in seconds, which is 0 for an action.
   *
   * @returns The predicted fields, in an object that is kept up to date.
   */
  predict<Name extends FieldName<G> = never>(
    fieldNames: readonly Name[],
    step: (body: Body, fields: PredictedFields<G, Name>, input: InputOf<G>, delta: number) => void,
  ): Readonly<PredictedFields<G, Name>>;

  /** Abandons the transport as a network failure would, so that the client resumes. */
  drop(): void;

  /** Says goodbye, which ends the session. Entities stay as last drawn. */
  close(): void;
}
