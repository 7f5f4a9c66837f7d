/** The server ended the session. */
export class DroppedError extends Error {
  override name = 'DroppedError';

  constructor(readonly reason: string) {
    super(`the server ended the session: ${reason}`);
  }
}

/** A command did not run, or its handler refused it. */
export class RefusedError extends Error {
  override name = 'RefusedError';

  constructor(readonly reason: string) {
    super(`the command was refused: ${reason}`);
  }
}

/** A command may or may not have run, since a worker or the connection failed before its result came. */
export class UnknownOutcomeError extends Error {
  override name = 'UnknownOutcomeError';

  constructor(readonly reason: string) {
    super(`the command may or may not have run: ${reason}`);
  }
}

/** The server sent something that cannot be read. */
export class ProtocolError extends Error {
  override name = 'ProtocolError';
}

export function asError(thrown: unknown): Error {
  return thrown instanceof Error ? thrown : new Error(String(thrown));
}

/** Shows an error in the game's own code without unwinding the client, which may be halfway through a packet. */
export function report(error: unknown): void {
  if (typeof reportError === 'function') reportError(error);
  else console.error(error);
}
