import { ProtocolError } from '../errors.js';
import type { Vec3 } from '../math.js';
import type { Shape } from '../types.js';
import type { Reader } from './bytes.js';
import { parseExactly } from './json.js';
import type { Field, Type } from './values.js';
import { describeMismatch, VERSION } from './version.js';

export interface Kind {
  name: string;
  step: number;
  rotation: 'none' | 'yaw' | 'whole';
  fields: Field[];
  streams: string[];
  shape: Shape | undefined;
}

/** An input, a command or an event. */
export interface Message extends Field {
  reply?: Type | null;
  /** It is an input that runs once. */
  action?: boolean;
}

export interface Welcome {
  client: bigint;
  tick: number;
  utc: number;
  tickRate: number;
  delay: number;
  maxExtra: number;
  timeoutMs: number;
  resume: string;
  resumeMs: number;
  resumed: boolean;
  kinds: Kind[];
  inputs: Message[];
  commands: Message[];
  events: Message[];
  data: Map<string, unknown>;
}

/** The server may leave out whatever is zero or empty. */
export type Sparse<T> = { [Key in keyof T]?: T[Key] | null };

export type VecJson = Sparse<{ X: number; Y: number; Z: number; W: number }>;

type KindJson = Sparse<{
  name: string;
  step: number;
  rotation: Kind['rotation'];
  fields: Field[];
  streams: { name: string }[];
  shape: Sparse<{ Half: VecJson; Centre: VecJson; Radius: number }>;
}>;

type WelcomeJson = Sparse<{
  version: number;
  client: string;
  tick: number;
  utc: number;
  tick_rate: number;
  interpolation_ticks: number;
  slow_update_max_delay_ticks: number;
  timeout_ms: number;
  resume: string;
  resume_ms: number;
  resumed: boolean;
  schema: Sparse<{ kinds: KindJson[]; inputs: Message[]; commands: Message[]; events: Message[]; data: object }>;
}>;

export function toVec3(json: VecJson | null | undefined): Vec3 {
  return { x: json?.X ?? 0, y: json?.Y ?? 0, z: json?.Z ?? 0 };
}

function toKind({ name, step, rotation, fields, streams, shape }: KindJson): Kind {
  return {
    name: name ?? '',
    step: step ?? 0,
    rotation: rotation ?? 'none',
    fields: fields ?? [],
    streams: (streams ?? []).map((stream) => stream.name),
    shape: shape ? { half: toVec3(shape.Half), centre: toVec3(shape.Centre), radius: shape.Radius ?? 0 } : undefined,
  };
}

/** Only what the game shares may have a bigint in it. The rest of a welcome has numbers, however large. */
function readShared(welcome: string): Map<string, unknown> {
  const { schema } = parseExactly(welcome) as WelcomeJson;
  return new Map(Object.entries(schema?.data ?? {}));
}

export function readWelcome(reader: Reader): Welcome {
  try {
    if (reader.u8() !== 1) throw new Error('another message came first');
    const text = reader.restAsString();
    const json: WelcomeJson = JSON.parse(text);
    if (json.version !== VERSION) throw new Error(describeMismatch(json.version ?? 0));
    if (!json.tick_rate || json.tick_rate < 0) throw new Error('it has no tick rate');
    return {
      client: BigInt(json.client ?? 0),
      tick: json.tick ?? 0,
      utc: json.utc ?? 0,
      tickRate: json.tick_rate,
      delay: json.interpolation_ticks ?? 0,
      maxExtra: json.slow_update_max_delay_ticks ?? 0,
      timeoutMs: json.timeout_ms || 10_000,
      resume: json.resume ?? '',
      resumeMs: json.resume_ms ?? 0,
      resumed: json.resumed ?? false,
      kinds: (json.schema?.kinds ?? []).map(toKind),
      inputs: json.schema?.inputs ?? [],
      commands: json.schema?.commands ?? [],
      events: json.schema?.events ?? [],
      data: readShared(text),
    };
  } catch (cause) {
    throw new ProtocolError(`the welcome cannot be read: ${cause}`, { cause });
  }
}
