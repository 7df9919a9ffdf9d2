import type { Json } from './json';

/** `undefined` for text that is not JSON. */
export function parseJson(text: string): Json | undefined {
  try {
    return JSON.parse(text) as Json;
  } catch {
    return undefined;
  }
}

/** The object or list that a text holds as JSON. `undefined` for any other value. */
export const parseStructured = (text: unknown) =>
  typeof text === 'string' && /^\s*[[{]/.test(text) ? parseJson(text) : undefined;
