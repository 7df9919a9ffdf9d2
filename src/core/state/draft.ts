import { enablePatches, Immer, isDraft, isModified, original } from 'immer';
import { copyJson, type CopyOptions } from '../../util/json/copy-json';
import type { Json, JsonObject } from '../../util/json/json';
import type { Patch } from '../world/types';
import { validateWrites, type Written } from './validate-writes';

enablePatches();
// Automatic freezing would also freeze the objects that a tool has assigned, and may still use.
const immer = new Immer({ autoFreeze: false });

/** An immer draft of a frozen state. Once it is finished or discarded, any use of `state` throws. */
export class Draft {
  readonly state: object;
  private isOpen = true;

  constructor(readonly base: JsonObject) {
    this.state = immer.createDraft<object>(base);
  }

  /** The next state, frozen. For a write that is not JSON, throws an error about `subject`. */
  finish(subject: string, dialect?: CopyOptions['dialect']): Written {
    this.isOpen = false;
    let patches: Patch[] = [];
    const state = immer.finishDraft(this.state, (made) => (patches = made)) as JsonObject;
    if (state === this.base) return { state, patches };
    const written = validateWrites(this.base, { state, patches }, { subject, dialect });
    return written.patches.length > 0 ? written : { state: this.base, patches: [] };
  }

  discard(): void {
    if (this.isOpen) immer.finishDraft(this.state);
    this.isOpen = false;
  }
}

/** The `reuse` option of `copyJson`, since an unmodified draft stands for frozen JSON, which needs no copy. */
export const reuseUnmodified = (value: object) =>
  isDraft(value) && !isModified(value) ? (original(value) as Json) : undefined;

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
