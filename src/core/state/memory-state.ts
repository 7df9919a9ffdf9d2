import { isModified } from 'immer';
import { copyJson } from '../../util/json/copy-json';
import type { Json, JsonObject } from '../../util/json/json';
import { messageOf } from '../../util/text/message-of';
import { UsageError } from '../../util/text/usage-error';
import type { Patch } from '../world/types';
import { Draft, reuseUnmodified, withoutDrafts } from './draft';
import { guardDraft, namesFarPosition, namesInheritedKey } from './guard-draft';
import { isRevokedDraft, type Written } from './validate-writes';

const WRITE_TO_FROZEN = /read.only property|not extensible|Cannot delete property|trap returned falsish/;

export interface StoreCall {
  tool: { name: string; readOnly?: boolean };
  args: JsonObject;
  /** Runs the tool. `stateFor` may ask whether the code that wants the state is in strict mode. */
  run(stateFor: (isStrict: () => boolean) => object): Promise<unknown>;
}

/** A draft that one call, or several overlapping calls, write to. It is made when the first of them reads the state. */
export interface OpenDraft {
  /** What a call with these arguments gets as `context.state`. */
  stateFor(args: JsonObject): object;
  /** Puts plain copies in place of the drafts in what a call has returned or thrown. This must come before `finish`. */
  detach(value: unknown): unknown;
  /** Makes the writes the current state. A write that is not JSON drops them all, with an error that names the `writer`. */
  finish(writer: string): Written;
  discard(): void;
}

/** A world's `state`, which tools change through immer drafts. */
export class MemoryState {
  private isOpen = true;
  /** The flag stays set, since an id such as `__proto__` may be stored, and be used by any later call. */
  private hidesInherited = false;

  /** `state` is frozen, and shares with earlier states whatever no call has written to. */
  constructor(public state: JsonObject) {}

  /** The state stays as it is from now on. */
  close(): void {
    this.isOpen = false;
  }

  openDraft(): OpenDraft {
    let draft: Draft | undefined;
    let guarded: object | undefined;
    let hasEnded = false;
    return {
      stateFor: (args) => {
        if (hasEnded) throw new TypeError('The state was used after its call had ended. Await that work.');
        draft ??= new Draft(this.state);
        const isGuarded = this.needsGuard(args) || namesFarPosition(args);
        return isGuarded ? (guarded ??= guardDraft(draft.state)) : draft.state;
      },
      detach: (value) => (draft && !hasEnded ? withoutDrafts(value) : value),
      finish: (writer) => {
        hasEnded = true;
        const { state, patches = [] } = draft?.finish(`What ${writer} wrote`) ?? {};
        if (state && patches.length > 0 && this.isOpen) {
          if (draft?.base !== this.state) throw new Error(`Another call wrote to the state while ${writer} did.`);
          this.state = state;
        }
        return { state: this.state, patches };
      },
      discard() {
        hasEnded = true;
        draft?.discard();
      },
    };
  }

  /** Carries out one call on a draft of its own. If it rejects, the state is as before. */
  async around(call: StoreCall): Promise<{ result: Json | undefined; patches: Patch[] }> {
    const { name, readOnly } = call.tool;
    const draft = this.openDraft();
    try {
      const returned = await (readOnly ? this.read(call, true) : call.run(() => draft.stateFor(call.args)));
      const subject = `The result of ${name}`;
      const options = { subject, frozen: true, dialect: 'sent', reuse: reuseUnmodified } as const;
      const result = returned === undefined ? undefined : copyJson(returned, options);
      return { result, patches: draft.finish(name).patches };
    } catch (thrown) {
      throw misuseOfDraft(name, thrown) ?? (readOnly ? withoutDrafts(thrown) : draft.detach(thrown));
    } finally {
      draft.discard();
    }
  }

  /** Outside strict mode a write to a frozen object is dropped with no error, so such code gets a draft that shows it. */
  private async read(call: StoreCall, draftsIfSloppy: boolean): Promise<unknown> {
    const needsGuard = this.needsGuard(call.args);
    let draft: object | undefined;
    try {
      const returned = await call.run((isStrict) => {
        if (!needsGuard && (!draftsIfSloppy || isStrict())) return this.state;
        draft = new Draft(this.state).state;
        return needsGuard ? guardDraft(draft) : draft;
      });
      if (!isModified(draft)) return returned;
    } catch (thrown) {
      if (!isModified(draft)) {
        // A draft cannot be cloned, and the state itself can.
        if (nameOf(thrown) === 'DataCloneError' && draft && !needsGuard) return this.read(call, false);
        if (nameOf(thrown) !== 'TypeError' || !WRITE_TO_FROZEN.test(messageOf(thrown))) throw thrown;
      }
    }
    throw new UsageError(
      `${call.tool.name} is readOnly, but it wrote to the state. Remove "readOnly", or copy an array before sorting it.`,
    );
  }

  private needsGuard(args: JsonObject): boolean {
    return (this.hidesInherited ||= namesInheritedKey(args));
  }
}

const nameOf = (thrown: unknown) => (thrown as Partial<Error> | null | undefined)?.name;

/** immer's errors would otherwise go to the model as the tool's own refusal, and the run could pass with no change. */
function misuseOfDraft(tool: string, thrown: unknown): UsageError | undefined {
  const message = messageOf(thrown);
  if (message.startsWith('[Immer]')) return new UsageError(`${tool} did what a draft of the state cannot: ${message}`);
  if (!isRevokedDraft(thrown)) return undefined;
  const remedy = "Read it from the state in each call, or keep a copy made with immer's current().";
  return new UsageError(`${tool} used a part of the state that was kept from an earlier call. ${remedy}`);
}
