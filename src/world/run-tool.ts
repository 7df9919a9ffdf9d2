import { copyJson } from '../json/copy-json';
import { isList, isRecord, type Json, type JsonObject } from '../json/json';
import { messageOf } from '../text/message-of';
import { UsageError } from '../text/usage-error';
import type { CompiledTool } from './compile-tools';
import { openDraft } from './draft';
import { guard, unguard } from './guard';
import { toolContext, type Aids } from './tool-context';
import type { Patch } from './types';

type ToolOutcome = { state: JsonObject; patches: Patch[]; result: Json | undefined } | { thrown: unknown };

const WRITE_TO_FROZEN = /read.only property|not extensible|Cannot delete property|trap returned falsish/;

/** Tools that clone what they read, which cannot be done to a guard. */
const cloners = new WeakSet<CompiledTool>();

/** Runs a tool against a state, which is left as it is. `wary` puts the guard in front of a read-only tool as well. */
export async function runTool(
  tool: CompiledTool,
  args: unknown,
  state: JsonObject,
  wary: boolean,
  aids: Aids,
): Promise<ToolOutcome> {
  const draft = tool.readOnly ? undefined : openDraft(state);
  let mistake: UsageError | undefined;
  const onMistake = (error: UsageError) => {
    throw (mistake ??= error);
  };
  let isGuardedForWrites = false;
  function readOnlyState(isStrict: () => boolean): object {
    isGuardedForWrites = !wary && !cloners.has(tool) && !isStrict();
    return wary || isGuardedForWrites ? guard(state, () => onMistake(wroteToState(tool))) : state;
  }
  try {
    const returned = await tool.run(
      args,
      toolContext(tool, aids, draft ? () => draft.state : readOnlyState, onMistake),
    );
    // The tool may have caught it.
    if (mistake) throw mistake;
    const subject = `The result of ${tool.name}`;
    // Before the draft is finished, since the result may be a part of it.
    const result = returned === undefined ? undefined : copyJson(returned, { subject, frozen: true, dialect: 'sent' });
    return { result, ...(draft?.finish(`What ${tool.name} wrote`) ?? { state, patches: [] }) };
  } catch (thrown) {
    if (mistake) return { thrown: mistake };
    const { name } = Object(thrown) as Partial<Error>;
    if (isGuardedForWrites && name === 'DataCloneError') {
      cloners.add(tool);
      return runTool(tool, args, state, wary, aids);
    }
    const wroteToFrozen = tool.readOnly && name === 'TypeError' && WRITE_TO_FROZEN.test(messageOf(thrown));
    return { thrown: wroteToFrozen ? wroteToState(tool) : withoutDrafts(thrown, new Set()) };
  }
}

function wroteToState({ name }: CompiledTool): UsageError {
  return new UsageError(
    `${name} is readOnly, but it wrote to the state. Remove "readOnly", or copy an array before sorting it.`,
  );
}

/** The caller gets the tool's own error, with plain copies in place of any parts of the state that it carries. */
function withoutDrafts(value: unknown, seen: Set<unknown>): unknown {
  if (typeof value !== 'object' || value === null || seen.has(value)) return value;
  if (unguard(value) !== value) {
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
    const plain = withoutDrafts(field, seen);
    if (plain !== field) Reflect.set(value, key, plain);
  }
  return value;
}

/** Whether any text in the arguments, used as an id, would reach something inherited. */
export function namesInheritedKey(value: Json): boolean {
  // A tool may cut its id out of the text, or change its case.
  if (typeof value === 'string')
    return /__proto__|constructor/i.test(value) || (value.length < 40 && value.trim() in Array.prototype);
  if (isList(value)) return value.some(namesInheritedKey);
  return isRecord(value) && Object.entries(value).some(namesInheritedKey);
}
