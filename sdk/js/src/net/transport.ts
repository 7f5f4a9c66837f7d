import type { TransportName } from '../types.js';
import { goodbye } from './link.js';

/** Moves packets. The server says nothing before the Hello, so the handlers may be set after it opens. */
export interface Transport {
  readonly name: TransportName;
  onPacket?: (packet: Uint8Array) => void;
  onEnd?: () => void;
  send(packet: Uint8Array<ArrayBuffer>): void;
  close(): void;
}

// Beyond this the link has stalled, and a packet is better lost than queued.
const MAX_BUFFERED = 64 * 1024;
// Closing a WebTransport discards the datagrams that have not left, such as a goodbye.
const LINGER_MS = 100;

export const fromBase64 = (text: string): Uint8Array<ArrayBuffer> => Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0));

/** Waits for a promise, unless the signal aborts first. */
export function abortable<T>(promise: Promise<T>, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const abort = () => reject(signal.reason);
    if (signal.aborted) abort();
    signal.addEventListener('abort', abort);
    promise.then(resolve, reject).finally(() => signal.removeEventListener('abort', abort));
  });
}

export async function openWebSocket(url: URL, token: Uint8Array<ArrayBuffer>, signal: AbortSignal): Promise<Transport> {
  const socket = new WebSocket(url.href.replace(/^http/, 'ws'));
  socket.binaryType = 'arraybuffer';
  const transport: Transport = {
    name: 'websocket',
    send(packet) {
      if (socket.readyState === WebSocket.OPEN && socket.bufferedAmount < MAX_BUFFERED) socket.send(packet);
    },
    close: () => socket.close(),
  };
  const opened = new Promise((resolve, reject) => {
    socket.onopen = resolve;
    socket.onerror = socket.onclose = () => {
      reject(new Error(`cannot open a WebSocket to ${url}`));
      transport.onEnd?.();
    };
  });
  socket.onmessage = ({ data }: MessageEvent<unknown>) => {
    if (data instanceof ArrayBuffer) transport.onPacket?.(new Uint8Array(data));
  };
  try {
    await abortable(opened, signal);
  } catch (error) {
    socket.close();
    throw error;
  }
  socket.send(token);
  return transport;
}

export async function openWebTransport(url: URL, hashes: string[], token: Uint8Array, signal: AbortSignal): Promise<Transport> {
  const serverCertificateHashes = hashes.map((hash) => ({ algorithm: 'sha-256', value: fromBase64(hash) }));
  const session = new WebTransport(url.href, hashes.length > 0 ? { serverCertificateHashes } : {});
  const closed = session.closed.catch(() => undefined);
  try {
    await abortable(sendToken(session, token), signal);
    // Newer browsers have `createWritable` in place of `writable`.
    const datagrams: WebTransportDatagramDuplexStream & { createWritable?(): WritableStream } = session.datagrams;
    // The default queue is too short for what arrives during a slow frame.
    datagrams.incomingHighWaterMark = 256;
    const writer = (datagrams.createWritable?.() ?? datagrams.writable).getWriter();
    const transport: Transport = {
      name: 'webtransport',
      send: (packet) => void writer.write(packet).catch(() => {}),
      close: () => void setTimeout(() => closeQuietly(session), LINGER_MS),
    };
    void readDatagrams(datagrams.readable.getReader(), closed, transport);
    return transport;
  } catch (error) {
    closeQuietly(session);
    throw error;
  }
}

async function sendToken(session: WebTransport, token: Uint8Array): Promise<void> {
  await session.ready;
  const writer = (await session.createUnidirectionalStream()).getWriter();
  await writer.write(token);
  // The server may stop the stream as soon as it has the token.
  writer.close().catch(() => {});
}

async function readDatagrams(
  reader: ReadableStreamDefaultReader<Uint8Array>,
  closed: Promise<WebTransportCloseInfo | undefined>,
  transport: Transport,
): Promise<void> {
  try {
    for (let next = await reader.read(); !next.done; next = await reader.read()) transport.onPacket?.(next.value);
  } catch {
    // The session has ended, and `closed` says how.
  }
  const reason = (await closed)?.reason;
  if (reason) transport.onPacket?.(goodbye(reason));
  transport.onEnd?.();
}

function closeQuietly(session: WebTransport): void {
  try {
    session.close();
  } catch {
    // Some browsers throw if it has already failed.
  }
}
