export interface Cell {
  space: string;
  x: number;
  z: number;
  entities: number;
  asleep: number;
  runs: number;
  watched: boolean;
}

export interface Sample {
  worker_ms: number;
  gateway_ms: number;
  kbit: number;
  clients: number;
}

export interface Key {
  name: string;
  unit: string;
  limits: string;
  text: string;
  live: boolean;
}

export interface Snapshot {
  game: string;
  stats: {
    entities: number;
    asleep: number;
    clients: number;
    held: number;
    ticks: number;
    bytes_sent: number;
    store_error?: string;
    faults: Record<string, number>;
  };
  workers: { id: string; cells: Cell[] }[];
  history: Sample[];
  traffic: { kind: string; part: string; bytes: number }[];
  clients: { id: number; name: string }[];
  settings: Key[];
}

export interface Explanation {
  id: number;
  kind: string;
  held: boolean;
  pinned: boolean;
  rank: number;
  interval: number;
  updates_per_second: number;
  bytes_per_second: number;
  reason: string;
  x: number;
  z: number;
}

/** Asks the server, and throws its own words if it refuses. */
export async function ask<T>(path: string, init: RequestInit = {}): Promise<T> {
  const response = await fetch(path, { ...init, signal: AbortSignal.timeout(5000) });
  const answer = (await response.json()) as T & { error?: string };
  if (!response.ok) throw new Error(answer.error ?? response.statusText);
  return answer;
}

export function pause(ms: number): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve, ms));
}
