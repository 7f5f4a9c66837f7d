/** The version of the protocol. */
export const VERSION = 2;

/** Says which end to upgrade, when the server speaks another version. */
export function describeMismatch(server: number): string {
  const versions = `the client speaks protocol version ${VERSION}, and the server speaks ${server}`;
  if (server < VERSION) return `the server must be upgraded: ${versions}`;
  return `the client must be upgraded: ${versions}; rebuild it with the newer Throng client, or reload the page`;
}

/** Gives the reason for a server's goodbye. A server of version 1 refuses a newer client without saying what to do about it. */
export function explainGoodbye(reason: string): string {
  const refusal = `the client speaks protocol versions ${VERSION} to ${VERSION}, and this server speaks 1`;
  return reason.endsWith(refusal) ? describeMismatch(1) : reason;
}
