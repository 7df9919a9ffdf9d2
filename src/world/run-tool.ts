import { copyJson } from '../json/copy-json';
import { isList, isRecord, type Json, type JsonObject } from '../json/json';
import { messageOf } from '../text/message-of';
import { UsageError } from '../text/usage-error';
import type { CompiledTool } from './compile-tools';
import { openDraft } from './draft';
import { guard, unguard } from './guard';
import type { ToolContext } from './tool-types';
import type { Patch } from './types';

type ToolOutcome = { state: JsonObject; patches: Patch[]; result: Json | undefined } | { thrown: unknown };

const WRITE_TO_FROZEN = /read.only property|not extensible|Cannot delete property|trap returned falsish/;

/** Runs a tool against a state, which is left as it is. `wary` puts the guard in front of a read-only tool as well. */
export async function runTool(
  tool: CompiledTool,
  args: unknown,
  state: JsonObject,
  wary: boolean,
  aids: Omit<ToolContext<unknown>, 'state'>,
): Promise<ToolOutcome> {
  const draft = tool.readOnly ? undefined : openDraft(state);
  try {
    const returned = await tool.run(args, { ...aids, state: draft?.state ?? (wary ? guard(state) : state) });
    const subject = `The result of ${tool.name}`;
    // Before the draft is finished, since the result may be a part of it.
    const result = returned === undefined ? undefined : copyJson(returned, { subject, frozen: true, dialect: 'sent' });
    return { result, ...(draft?.finish(`What ${tool.name} wrote`) ?? { state, patches: [] }) };
  } catch (thrown) {
    const isTypeError = (thrown as Error | undefined)?.name === 'TypeError';
    if (tool.readOnly && isTypeError && WRITE_TO_FROZEN.test(messageOf(thrown))) {
      const remedy = 'Remove "readOnly", or copy an array before sorting it.';
      return { thrown: new UsageError(`${tool.name} is readOnly, but it wrote to the state. ${remedy}`) };
    }
    return { thrown: withoutDrafts(thrown, new Set()) };
  }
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
