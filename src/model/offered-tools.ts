import type { Json, JsonObject } from '../json/json';
import { recordIn, recordsIn, stringIn } from './protocols/loose';

/** The names of the tools that a request offers, those in a namespace and those that a search has loaded included. */
export function offeredTools(request: JsonObject): string[] {
  return [request.tools ?? request.functions, ...recordsIn(request.input).map(({ tools }) => tools)].flatMap(namesIn);
}

function namesIn(tools: Json | undefined): string[] {
  return recordsIn(tools).flatMap((tool) =>
    tool.type === 'namespace' ? namesIn(tool.tools) : stringIn(recordIn(tool.function ?? tool.custom ?? tool).name),
  );
}

const plain = (name: string) => name.replace(/\W/g, '_');

/** The world's tool that a model means. SDKs replace punctuation, and MCP clients put their server's name in front. */
export function worldToolFor(name: string, tools: readonly string[], offered: readonly string[]): string | undefined {
  if (tools.includes(name)) return name;
  const exact = tools.find((tool) => plain(name) === plain(tool) || name.endsWith(`__${tool}`));
  // `transfer_to_refund` is no refund. A server's name is known by standing before the world's other tools too.
  const isOffered = (each: string) => offered.some((other) => plain(other) === plain(each));
  return (
    exact ??
    tools.find((tool) => {
      const prefix = name.slice(0, -tool.length);
      if (!plain(name).endsWith(`_${plain(tool)}`) || isOffered(tool)) return false;
      return tools.some((other) => other !== tool && isOffered(prefix + other));
    })
  );
}
