import { createHash } from 'node:crypto';

/** A function's source on one line, unless coverage has filled it with counters that its author never wrote. */
export function sourceOf(fn: object): string | undefined {
  const source = Function.prototype.toString.call(fn).replace(/\s+/g, ' ');
  return source.includes('cov_') ? undefined : source;
}

/** Tells one piece of code from another, and is the same with and without coverage. */
export function fingerprint(code: string): string {
  const bare = code.replace(/\/\*[^]*?\*\/|cov_\w+\(\)\.[fsb](\[\d+\])+\+\+|\breturn\b|[\s(){};,]/g, '');
  return createHash('sha256').update(bare).digest('hex').slice(0, 6);
}
