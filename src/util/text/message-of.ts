/** The message of whatever was thrown. Errors from other realms are not `instanceof Error`. */
export function messageOf(thrown: unknown): string {
  if (typeof thrown !== 'object' || thrown === null) return String(thrown);
  if ('message' in thrown && typeof thrown.message === 'string' && thrown.message !== '') return thrown.message;
  if ('name' in thrown && typeof thrown.name === 'string' && 'stack' in thrown) return thrown.name;
  try {
    return JSON.stringify(thrown);
  } catch {
    return 'an object that is not an Error';
  }
}
