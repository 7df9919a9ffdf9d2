import { types } from 'node:util';
import type { Attempt } from '../world/attempt';
import type { CompiledTool } from './compile-tools';
import { asJson, type OwnCall } from './own-tool';
import { runTool } from './run-tool';
import type { ToolContext } from './tool-types';
import type { CallOutcome, WorldData } from '../state/world-data';

interface Job {
  tool: CompiledTool;
  valid: NonNullable<Attempt['valid']>;
  own: OwnCall | undefined;
  aids: Omit<ToolContext<unknown>, 'state'>;
}

/** Runs a tool on a world's data. `returned` is a real tool's result itself, which its caller is to get. */
export async function carryOut(data: WorldData, job: Job): Promise<CallOutcome & { returned?: unknown }> {
  const { tool, valid, own, aids } = job;
  const around = (run: (context: ToolContext<unknown>) => unknown) =>
    data.around({ tool, args: valid.asJson, run: (stateFor) => runTool(tool, run, aids, stateFor) });
  if (tool.own?.mode !== 'real') return around((context) => tool.run(valid.args, context));

  let ending: { returned: unknown } | { thrown: unknown } | undefined;
  const outcome = await around(async (context) => {
    try {
      const returned: unknown = await (own ? own.perform() : tool.run(valid.args, context));
      ending = { returned };
      // As JSON, an error is `{}`.
      if (types.isNativeError(returned)) return { error: returned.message };
      return asJson(tool.own?.logged ? tool.own.logged(returned) : returned);
    } catch (thrown) {
      // Caught here, so that what it wrote by way of `current` stands, as it would in a real service.
      return void (ending = { thrown });
    }
  });
  return { ...outcome, ...ending };
}
