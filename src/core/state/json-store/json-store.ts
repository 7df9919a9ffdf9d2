import { copyJson } from '../../../util/json/copy-json';
import { isList, isRecord, type Json, type JsonObject } from '../../../util/json/json';
import { messageOf } from '../../../util/text/message-of';
import { UsageError } from '../../../util/text/usage-error';
import type { MemoryStore, OpenMemory, StoreCall } from '../memory-store';
import { Draft, reuseUnwritten } from './draft';
import { nodeOf } from './view';

const WRITE_TO_FROZEN = /read.only property|not extensible|Cannot delete property|trap returned falsish/;

/** JSON data in memory, of which immer makes each next version. */
export const jsonStore: MemoryStore = { open: (start) => new OpenJsonStore(start) };

class OpenJsonStore implements OpenMemory {
  private isOpen = true;
  private guardReads = false;

  constructor(public state: JsonObject) {}

  close(): void {
    this.isOpen = false;
  }

  async around(call: StoreCall): ReturnType<OpenMemory['around']> {
    const { name, readOnly } = call.tool;
    // Once such an id has been seen it may be in the state, and come back in any later call.
    this.guardReads ||= namesInheritedKey(call.args);
    const draft = readOnly ? undefined : new Draft(this.state);
    try {
      const returned = await (draft ? call.run(() => draft.state) : this.read(call, true));
      const options = {
        subject: `The result of ${name}`,
        frozen: true,
        dialect: 'sent',
        reuse: reuseUnwritten,
      } as const;
      const result = returned === undefined ? undefined : copyJson(returned, options);
      const { state = this.state, patches = [] } = draft?.finish(`What ${name} wrote`) ?? {};
      if (this.isOpen) this.state = state;
      return { result, patches };
    } catch (thrown) {
      throw withoutViews(thrown, new Set());
    }
  }

  /** Outside strict mode a write to a frozen object is dropped with no error, so such code gets a view that sees it. */
  private async read(call: StoreCall, guardWrites: boolean): Promise<unknown> {
    const mistake = () =>
      new UsageError(
        `${call.tool.name} is readOnly, but it wrote to the state. Remove "readOnly", or copy an array before sorting it.`,
      );
    let [hasView, hasWritten] = [false, false];
    const refuse = () => {
      hasWritten = true;
      throw mistake();
    };
    try {
      const returned = await call.run((isStrict) => {
        hasView = this.guardReads || (guardWrites && !isStrict());
        return hasView ? new Draft(this.state, refuse).state : this.state;
      });
      if (!hasWritten) return returned;
    } catch (thrown) {
      const { name } = Object(thrown) as Partial<Error>;
      // A view cannot be cloned, and the state itself can.
      if (name === 'DataCloneError' && hasView && !hasWritten && !this.guardReads) return this.read(call, false);
      if (!hasWritten && !(name === 'TypeError' && WRITE_TO_FROZEN.test(messageOf(thrown)))) throw thrown;
    }
    throw mistake();
  }
}

/** The caller gets the tool's own error, with plain copies in place of any parts of the state that it carries. */
function withoutViews(value: unknown, seen: Set<unknown>): unknown {
  if (typeof value !== 'object' || value === null || seen.has(value)) return value;
  if (nodeOf(value)) {
    try {
      return copyJson(value, { subject: 'The error', dialect: 'sent' });
    } catch {
      // The tool's own error says more than a complaint about what it carries.
      return undefined;
    }
  }
  if (!isRecord(value) && !isList(value) && !('stack' in value)) return value;
  seen.add(value);
  for (const [key, { value: field }] of Object.entries(Object.getOwnPropertyDescriptors(value))) {
    const plain = withoutViews(field, seen);
    if (plain !== field) Reflect.set(value, key, plain);
  }
  return value;
}

/** Whether any text in the arguments, used as an id, would reach something inherited. */
function namesInheritedKey(value: Json): boolean {
  // A tool may cut its id out of the text, or change its case.
  if (typeof value === 'string')
    return /__proto__|constructor/i.test(value) || (value.length < 40 && value.trim() in Array.prototype);
  if (isList(value)) return value.some(namesInheritedKey);
  return isRecord(value) && Object.entries(value).some(namesInheritedKey);
}
