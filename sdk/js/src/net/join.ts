import { DroppedError } from '../errors.js';
import type { ConnectOptions } from '../types.js';
import { fromBase64, openWebSocket, openWebTransport, type Transport } from './transport.js';

const WEBTRANSPORT_MS = 2000;

/** `resume` gets a session back, whatever has become of the token. */
type Joining = ConnectOptions & { resume: string };

/** The session is over, and the server will not begin another. */
export class LoginRefused extends DroppedError {}

interface Ticket {
  token: string;
  websocket: string;
  webtransport?: { url: string; certificate_hashes?: string[] | null } | null;
}

/** Runs a task with a signal that aborts after a time, or when `outer` does. */
export async function within<T>(ms: number, outer: AbortSignal | undefined, task: (signal: AbortSignal) => Promise<T>): Promise<T> {
  outer?.throwIfAborted();
  const controller = new AbortController();
  const abort = () => controller.abort(outer?.reason);
  const timer = setTimeout(() => controller.abort(new Error(`the server did not answer in ${ms / 1000} s`)), ms);
  outer?.addEventListener('abort', abort);
  try {
    return await task(controller.signal);
  } finally {
    clearTimeout(timer);
    outer?.removeEventListener('abort', abort);
  }
}

export function joinUrl(address: string): URL {
  // A secure page may not make plain requests.
  const scheme = globalThis.location?.protocol === 'https:' ? 'https' : 'http';
  const full = address.includes('://') ? address : `${scheme}://${address}`;
  try {
    const url = new URL(full);
    url.pathname = `${url.pathname.replace(/\/$/, '')}/join`;
    if (/^https?:$/.test(url.protocol)) return url;
  } catch {
    // The error below says more than the URL's own.
  }
  throw new TypeError(`the address must be HOST:PORT or an http(s) URL, not "${address}"`);
}

async function join(url: URL, { name, token, account, resume }: Joining, signal: AbortSignal): Promise<Ticket> {
  // With no content type, a browser needs no preflight request.
  const response = await fetch(url, { method: 'POST', body: JSON.stringify({ name, token, account, resume }), signal }).catch(
    (cause: unknown) => {
      signal.throwIfAborted();
      throw new Error(`cannot reach ${url}`, { cause });
    },
  );
  const body = (await response.json().catch(() => null)) as (Partial<Ticket> & { error?: string }) | null;
  signal.throwIfAborted();
  if (resume && (response.status === 401 || response.status === 403)) throw new LoginRefused(body?.error ?? 'refused');
  if (response.status !== 200) throw new Error(`cannot join at ${url}: ${body?.error ?? `status ${response.status}`}`);
  if (!body?.token || !body.websocket) throw new Error(`${url} did not answer as a Throng server does`);
  return body as Ticket;
}

/** Joins, and opens the best transport that works. */
export async function openTransport(url: URL, options: Joining, signal: AbortSignal): Promise<Transport> {
  const only = options.transport;
  let ticket: Ticket | undefined;
  if (only !== 'websocket' && typeof WebTransport === 'function') {
    ticket = await join(url, options, signal);
    const { token, webtransport: offer } = ticket;
    if (offer) {
      const open = (signal: AbortSignal) =>
        openWebTransport(new URL(offer.url, url), offer.certificate_hashes ?? [], fromBase64(token), signal);
      if (only) return open(signal);
      try {
        return await within(WEBTRANSPORT_MS, signal, open);
      } catch {
        // The token may have been spent.
        ticket = undefined;
      }
    }
  }
  if (only === 'webtransport') throw new Error(ticket ? 'the server does not offer WebTransport' : 'there is no WebTransport here');
  if (typeof WebSocket !== 'function')
    throw new Error('there is no global WebSocket: use Node 22 or later, or run node --experimental-websocket');
  ticket ??= await join(url, options, signal);
  return openWebSocket(new URL(ticket.websocket, url), fromBase64(ticket.token), signal);
}
