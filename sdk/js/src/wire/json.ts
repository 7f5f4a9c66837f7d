// Strings are matched too, so that no digit in one is taken for a number.
const LITERALS = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;

/** Whether a literal is an integer that 64 bits hold, and that is not safe as a number. */
function isWide(literal: string): boolean {
  if (!/^-?\d{16,20}$/.test(literal) || Number.isSafeInteger(Number(literal))) return false;
  const n = BigInt(literal);
  return n >= -(2n ** 63n) && n < 2n ** 64n;
}

/** Returns `rounded`, with a bigint in place of each number that is a string in `quoted`. */
function restore(rounded: unknown, quoted: unknown): unknown {
  if (typeof rounded === 'number' && typeof quoted === 'string') return BigInt(quoted);
  if (typeof rounded !== 'object' || rounded === null) return rounded;
  if (Array.isArray(rounded)) return rounded.map((item, i) => restore(item, (quoted as unknown[])[i]));
  return Object.fromEntries(Object.entries(rounded).map(([key, item]) => [key, restore(item, (quoted as Record<string, unknown>)[key])]));
}

/** `JSON.parse`, but a 64-bit integer that is not safe is a bigint. Not every engine gives a reviver a number's digits. */
export function parseExactly(text: string): unknown {
  const rounded: unknown = JSON.parse(text);
  const quoted = text.replace(LITERALS, (literal) => (isWide(literal) ? `"${literal}"` : literal));
  return quoted === text ? rounded : restore(rounded, JSON.parse(quoted));
}
