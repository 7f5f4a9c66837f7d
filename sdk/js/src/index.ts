export { Abilities, type AbilityEvents, type Refusal } from './abilities/abilities.js';
export type { CastAim, Effect } from './abilities/effect.js';
export { type AbilityMessage, AbilityParser, type Cast, type Learned, type Mode, seedAfter } from './abilities/messages.js';
export type { Template } from './abilities/templates.js';
export { connect } from './client.js';
export { DroppedError, ProtocolError, RefusedError, UnknownOutcomeError } from './errors.js';
export type { Quat, Vec3 } from './math.js';
export type * from './types.js';
export type { Integer } from './wire/bytes.js';
