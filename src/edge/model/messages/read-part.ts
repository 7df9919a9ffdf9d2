import type { Json, JsonObject } from '../../../util/json/json';
import { fieldsOfCall } from '../protocols/call-parts';
import { isReasoning, recordIn, stringIn } from '../protocols/loose';
import { referenceIn } from '../protocols/result-parts';

export interface SeenCall {
  id?: string;
  name: string;
  /** Absent where they were not kept. */
  args?: Json;
  /** A message of a user interface holds its own results. */
  result?: Json;
}

export interface SeenResult {
  id?: string;
  name?: string;
  result: Json;
}

type Meaning =
  | { kind: 'text'; text: string }
  | { kind: 'call'; call: SeenCall }
  | { kind: 'result'; result: SeenResult }
  /** A `step` starts another answer. An `aside` is neither words nor a call for the agent to make. */
  | { kind: 'reasoning' | 'step' | 'aside' | 'unknown' };

/** `common` is that of OpenAI's chat, Anthropic and the Vercel AI SDK. */
type Dialect = 'common' | 'other';

/** A part of a message: what it means, whose way of writing it this is, and how it was given. */
export type Part = Meaning & { dialect: Dialect; given: JsonObject };

type Form = [Dialect, fits: (type: string, part: JsonObject) => unknown, read: (part: JsonObject) => Meaning];

const call = (part: JsonObject): Meaning => ({ kind: 'call', call: readCall(part) });
const result = (part: JsonObject): Meaning => ({ kind: 'result', result: readResult(part) });
const text = (part: JsonObject): Meaning => ({ kind: 'text', text: stringIn(wordsOf(part) ?? part.content) });
const wordsOf = (part: JsonObject) => part.text ?? part.refusal;
const wrappedResult = (part: JsonObject) => part.function_response ?? part.functionResponse ?? part.toolResult;
const wrappedCall = (part: JsonObject) =>
  part.function_call ?? part.functionCall ?? part.toolUse ?? part.toolInvocation;

/** As the AI SDK's telemetry lists them. */
export const isBareCall = ({ toolCallId, toolName, input, args }: JsonObject) =>
  toolCallId !== undefined && toolName !== undefined && (input ?? args) !== undefined;

/** The first form that fits a part reads it. */
const FORMS: Form[] = [
  ['common', (_, part) => isReasoning(part), () => ({ kind: 'reasoning' })],
  ['common', (type) => type === 'step-start', () => ({ kind: 'step' })],
  ['common', (type) => type === 'tool-result', result],
  ['other', (type) => /^(tool_result|tool_call_response|(function|custom_tool)_call_output)$/.test(type), result],
  ['other', (_, part) => wrappedResult(part), result],
  ['common', (type) => type === 'tool-approval-request', () => ({ kind: 'aside' })],
  ['common', (type) => /^(tool_use|tool-call|dynamic-tool)$/.test(type), call],
  ['common', (type, part) => type.startsWith('tool-') && 'toolCallId' in part, call],
  ['other', (type) => /^(tool[_-]?(use|call)|function(_call)?|custom_tool_call)$/.test(type), call],
  ['other', (type, part) => wrappedCall(part) ?? (type === '' && isBareCall(part)), call],
  ['common', (_, part) => typeof wordsOf(part) === 'string', text],
  ['other', (type, part) => type === 'text' && typeof part.content === 'string', text],
  ['common', (type) => /^(file|image|source|data-)|_tool_(use|result)$/.test(type), () => ({ kind: 'aside' })],
];

export function readPart(given: JsonObject): Part {
  const [dialect = 'other', , read] = FORMS.find(([, fits]) => fits(stringIn(given.type), given)) ?? [];
  return { ...(read?.(given) ?? { kind: 'unknown' }), dialect, given };
}

/** Reads what is known to be a call. The name is empty if the call has none. */
export function readCall(part: JsonObject): SeenCall {
  const call = recordIn(part.tool_call ?? wrappedCall(part) ?? part);
  const { id, name, args } = fieldsOfCall(call);
  const [, ofType = ''] = /^tool-(?!call$)(.*)/s.exec(stringIn(part.type)) ?? [];
  return {
    id: stringIn(id) || undefined,
    name: (call === part && ofType) || stringIn(name),
    args: args ?? call.rawInput ?? undefined,
    result: call.output ?? call.result ?? (call.errorText ? { error: call.errorText } : undefined),
  };
}

function readResult(part: JsonObject): SeenResult {
  const fields = recordIn(wrappedResult(part) ?? part);
  const result = fields.response ?? fields.result ?? fields.output ?? fields.content ?? null;
  const { type, value } = recordIn(result);
  const given = type !== undefined && value !== undefined ? value : result;
  const { callId: id = '', name = '' } = referenceIn(fields);
  return { id, name, result: fields.is_error || stringIn(type).startsWith('error') ? { error: given } : given };
}
