import { isDraft } from 'immer';
import { copyJson } from '../../util/json/copy-json';

/**
 * The same error or result, with a plain copy in place of each part of a draft that it holds. A draft cannot be read
 * once it is finished, so this comes first.
 */
export function withoutDrafts(value: unknown, seen = new Set<unknown>()): unknown {
  if (typeof value !== 'object' || value === null || seen.has(value) || ArrayBuffer.isView(value)) return value;
  try {
    if (isDraft(value)) return copyJson(value, { subject: 'A part of the state', dialect: 'sent' });
  } catch {
    // A tool's own error says more than a complaint about what it holds.
    return undefined;
  }
  seen.add(value);
  for (const [key, { value: field }] of Object.entries(Object.getOwnPropertyDescriptors(value))) {
    const plain = withoutDrafts(field, seen);
    if (plain !== field) Reflect.set(value, key, plain);
  }
  return value;
}
