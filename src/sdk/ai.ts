import type { ToolSet } from 'ai' with { 'resolution-mode': 'import' };
import { contextOf } from '../run/run-context';
import { hasReturned } from '../core/world/expose';
import type { World } from '../core/world/types';
import { callWithId } from './call-with-id';
import { checkCall, type CheckedCall } from './check-call';
import { describeTools, type ToolDescription } from './describe-tools';
import { loadSdk, needsSdk } from './load-sdk';

export { realTools } from './real/ai';

const PLACE = 'aiTools()';

/** `tools` for the Vercel AI SDK's `generateText`, `streamText` and agents. */
export function aiTools(world: World): ToolSet {
  // Version 4 looks for the schema under another name. With no `ai` in reach, another package may have its own copy.
  const installed = loadSdk<{ version: string }>('ai/package.json');
  if (installed && parseInt(installed.version) < 5) throw needsSdk(PLACE, 'ai', '5');
  return Object.fromEntries(describeTools(PLACE, world).map((tool) => [tool.name, aiTool(world, tool)])) as ToolSet;
}

function aiTool(world: World, { name, description, parameters }: ToolDescription): object {
  const accepted = new Map<unknown, CheckedCall>();
  let offered = false;

  // What the SDK's `jsonSchema()` makes. It is built here because version 7 is ESM only, and this package is CommonJS.
  const inputSchema = {
    [Symbol.for('vercel.ai.schema')]: true,
    // Version 5 asks for this mark too.
    [Symbol.for('vercel.ai.validator')]: true,
    get jsonSchema() {
      offered = true;
      contextOf(world)?.scope.emit({ kind: 'tool-offered', name });
      return parameters;
    },
    // Only a failure here leads to `experimental_repairToolCall`, and keeps a bad call from `needsApproval`.
    async validate(value: unknown) {
      const call = await checkCall(PLACE, world, name, value);
      if (!call.invalid) {
        accepted.set(value, call);
        // Not the schema's output: the SDK passes this on to `execute`, and repeats it to the model.
        return { success: true, value };
      }
      // Until a model has been offered the tool, the SDK is checking the calls in a conversation's history.
      if (offered) await call.turnDown();
      return { success: false, error: new Error(call.invalid.message) };
    },
  };

  async function execute(args: unknown, options?: { toolCallId?: unknown }) {
    const id = options?.toolCallId;
    const call = accepted.get(args);
    accepted.delete(args);
    const made = await (call?.make(id) ?? callWithId(world, name, args, id));
    if (!hasReturned(made)) throw new Error(made.error);
    return made.result ?? null;
  }
  return { description, inputSchema, strict: false, execute };
}
