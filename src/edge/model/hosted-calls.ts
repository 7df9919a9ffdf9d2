import { oneLine } from '../../util/text/one-line';
import { doubt } from '../../util/text/doubt';
import type { Engine } from '../../core/world/engine';
import type { CompiledTool } from '../../core/tools/compile-tools';
import type { AskedCall } from './asked-call';
import type { CallLedger } from './call-ledger';
import type { Observer } from './observer';
import { isCallOf, kindOf } from './protocols/hosted-tools';
import type { Answer, HostedCall } from './protocols/protocol';

/** Logs in the world the calls that only a model's traffic shows, each under every name that the world has for it. */
export class HostedCalls {
  /** `unknown` gets the names of the tools that the provider ran and the world lacks, unless it observes all. */
  constructor(
    private readonly ledger: CallLedger,
    private readonly engine: Engine,
    private readonly unknown: Set<string>,
    private readonly observer: Observer | undefined,
  ) {}

  /** The calls of the provider's own tools. */
  logRun(response: Answer, offered?: readonly string[]): void {
    for (const call of response.hosted ?? []) this.logHosted(call, response, offered);
  }

  /** The calls that the agent was asked to make, of tools that the world only observes or knows by another name. */
  logAsked(response: Answer): void {
    // Some of a provider's tools, such as Anthropic's bash, are asked for like any other, but by the provider's name.
    const toolsOf = (call: AskedCall) =>
      this.toolsOf(call).filter(({ name, own }) =>
        call.isWorldTool ? own?.isRemote && name === call.name : own?.provided,
      );
    for (const call of this.ledger.take((each) => each.offered && !each.isHosted && toolsOf(each).length > 0))
      this.logAs(toolsOf(call), { ...call, args: call.text }, response);
  }

  private logHosted(call: HostedCall, response: Answer, offered?: readonly string[]): void {
    const tools = this.toolsOf(call);
    if (tools.length === 0)
      return this.observer ? this.observer.hearHosted(call, response) : this.noteUnknown(call, offered);
    // Its request for approval.
    this.ledger.take(({ id, isHosted }) => isHosted === true && id !== undefined && id === call.id);
    this.logAs(tools, call, response);
  }

  private logAs(tools: readonly CompiledTool[], call: HostedCall, response: Answer): void {
    for (const { name, own } of tools) {
      // A world that has closed refuses the call, and reports that itself.
      if (own?.isRemote && !call.needsApproval) this.engine.submit(name, call.args, { response }).catch(() => {});
      else this.ledger.expectHosted({ ...call, name }, response);
    }
  }

  private toolsOf(call: Pick<HostedCall, 'name' | 'server'>): CompiledTool[] {
    return [...this.engine.blueprint.tools.values()].filter(
      ({ name, own }) => (own?.isRemote || own?.provided) && isCallOf(call, name, own.provided),
    );
  }

  /** A name in `observe` may be the app's own for this tool, and nothing in the traffic can tell. */
  private noteUnknown({ name, server }: HostedCall, offered?: readonly string[]): void {
    this.unknown.add(name);
    if (server !== undefined || !offered) return;
    const { rules, tools } = this.engine.blueprint;
    const kinds = offered.map(kindOf);
    for (const ruled of new Set(rules.flatMap((rule) => rule.tools))) {
      const { isRemote, provided } = tools.get(ruled)?.own ?? {};
      if (!isRemote || kinds.includes(provided?.kind ?? kindOf(ruled))) continue;
      const message = doubt(
        'not-offered',
        `A rule names ${ruled}, which the model was not offered, and the provider ran ${oneLine(name, 80)}, which no rule saw. ` +
          `If they are one tool, give it to realTools(), or use the provider's name. If not, add that name to "observe".`,
      );
      this.engine.scope.emit({ kind: 'warning', message });
    }
  }
}
