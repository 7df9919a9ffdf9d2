import { types } from 'node:util';
import type { Json } from '../../util/json/json';
import { print } from '../../util/json/print';

/** What `realTools` says of one of the app's own tools. */
export interface OwnTool {
  /** An `observed` tool runs like a real one, and is not blamed for what the calls that it makes write. */
  mode: 'real' | 'fake' | 'observed';
  /** The tool has no function to stand in for, so only the model's traffic shows its calls. */
  isRemote?: boolean;
  /** Only `observe` names the tool, so it may have code that the world does not know of. */
  isNamedOnly?: boolean;
  /** Which of a provider's tools it is. The provider calls it by a name of its own. */
  provided?: { kind: string; server?: string };
  allowHosts: readonly string[];
  /** What the log is to show of a real result. */
  logged?(returned: unknown): unknown;
  /** The tool as its MCP server lists it. */
  listing?: object;
}

/** A call that the app's SDK is making of one of its own tools. */
export interface OwnCall {
  /** The arguments as the SDK has validated them, if it has. */
  valid?: { value: unknown };
  /** What the app has told its SDK to pass to the tool, such as the user who is signed in. */
  appContext?: unknown;
  /** Runs the real code, with all that the SDK passes to it. */
  perform(): unknown;
}

/** Real code may return anything, and no result must fail for the sake of the log. */
export function asJson(value: unknown): Json | undefined {
  try {
    const text = JSON.stringify(value, (_, part: unknown) => (typeof part === 'bigint' ? `${part}` : part));
    return text === undefined ? undefined : (JSON.parse(text) as Json);
  } catch {
    return print(value, 200);
  }
}

/** As JSON, an error that a tool returns would be `{}`. */
export const resultAsJson = (result: unknown) =>
  types.isNativeError(result) ? { error: result.message } : asJson(result);
