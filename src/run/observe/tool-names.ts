// From a tool's name in a model's traffic to the world's name for it.
import { withoutNamespace } from '../../core/calls/offered-tools';
import type { ToolTable } from '../../core/tools/compile-tools';
import { isCallOf, kindOf } from '../../edge/model/protocols/hosted-tools';
import type { HostedCall, RequestedCall } from '../../edge/model/protocols/protocol';

/** `offered` are all tools that the run's requests have made known. */
export function nameOfCall(call: RequestedCall, tools: ToolTable, offered: readonly string[]) {
  const { name: bare, namespace } = call;
  // Not every server says which namespace it means.
  const candidates = namespace
    ? [`${namespace}.${bare}`, bare]
    : [bare, offered.find((other) => other.endsWith(`.${bare}`))];
  const listed = candidates.find((candidate) => candidate !== undefined && offered.includes(candidate));
  const spokenName = listed ?? bare;
  // Some of a provider's tools, such as Anthropic's bash, are asked for like any other, but by the provider's name.
  const provided = () =>
    [...tools.values()].find(({ name, own }) => own?.provided && isCallOf(call, name, own.provided));
  const name = worldToolFor(spokenName, [...tools.keys()], offered) ?? provided()?.name ?? spokenName;
  const short = withoutNamespace(name);
  // A member of a provider's set of tools, such as a click, is not listed by itself.
  const isOffered = listed !== undefined || offered.some((other) => [bare, namespace].includes(kindOf(other)));
  const alias = short !== name && !offered.includes(short) ? short : listed === undefined ? namespace : undefined;
  return { name, spokenName, isOffered, alias };
}

/** Every name that the world has for a call which the provider runs. */
export function namesOfHosted(call: HostedCall, tools: ToolTable): string[] {
  const own = [...tools.values()].filter(({ name, own }) => own?.isRemote && isCallOf(call, name, own.provided));
  return own.length > 0 ? own.map(({ name }) => name) : [call.name];
}

const plain = (name: string) => name.replace(/\W/g, '_');

/** The world's tool that a model means. SDKs replace punctuation, and MCP clients put their server's name in front. */
function worldToolFor(name: string, tools: readonly string[], offered: readonly string[]): string | undefined {
  if (tools.includes(name)) return name;
  const exact = tools.find((tool) => plain(name) === plain(tool));
  const hasPrefix = (tool: string) => name.endsWith(`.${tool}`) || name.endsWith(`__${tool}`);
  const inNamespace = tools.find((tool) => hasPrefix(tool) && !offered.includes(tool));
  // `transfer_to_refund` is no refund. A server's name is known by standing before the world's other tools too.
  const isOffered = (each: string) => offered.some((other) => plain(other) === plain(each));
  return (
    exact ??
    inNamespace ??
    tools.find((tool) => {
      const prefix = name.slice(0, -tool.length);
      if (!plain(name).endsWith(`_${plain(tool)}`) || isOffered(tool)) return false;
      return tools.some((other) => other !== tool && isOffered(prefix + other));
    })
  );
}
