import { types } from 'node:util';
import type { Attempt } from '../attempt';
import type { CompiledTool } from './compile-tools';
import { guardFor, networkGuards, type NetworkGuard } from '../network-guard';
import { asJson, type OwnCall } from './own-tool';
import { runTool } from './run-tool';
import type { ToolContext } from './tool-types';
import type { CallOutcome, WorldData } from '../state/world-data';

interface Job {
  tool: CompiledTool;
  valid: NonNullable<Attempt['valid']>;
  own: OwnCall | undefined;
  aids: Omit<ToolContext<unknown>, 'state'>;
  fail: (message: string) => void;
  /** The world's, beside the tool's own. */
  allowHosts: readonly string[] | undefined;
  /** The tool has sent something to another process. */
  onLeaving: () => void;
}

/** Runs a tool on a world's data. `returned` is a real tool's result itself, which its caller is to get. */
export async function carryOut(data: WorldData, job: Job): Promise<CallOutcome & { returned?: unknown }> {
  const { tool, valid, own, aids, fail, onLeaving } = job;
  const around = (run: (context: ToolContext<unknown>) => unknown) =>
    data.around({ tool, args: valid.asJson, run: (stateFor) => runTool(tool, run, aids, stateFor) });
  if (tool.own?.mode !== 'real') {
    const ofRun = networkGuards().get();
    const noting: NetworkGuard = (url, request) => (ofRun?.(url, request), onLeaving());
    return around((context) => networkGuards().run(noting, () => tool.run(valid.args, context)));
  }

  const guard = guardFor(tool.name, [...tool.own.allowHosts, ...(job.allowHosts ?? [])], fail, onLeaving);
  let ending: { returned: unknown } | { thrown: unknown } | undefined;
  const outcome = await around(async (context) => {
    try {
      const returned = await networkGuards().run(guard, () => (own ? own.perform() : tool.run(valid.args, context)));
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
