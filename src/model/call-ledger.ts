import { matches } from '../diff/matches';
import { equalJson } from '../json/equal-json';
import { isRecord, type Json, type JsonObject } from '../json/json';
import { readArguments } from '../world/read-arguments';
import { recordIn, recordsIn, stringIn } from './protocols/loose';
import type { Answer } from './protocols/protocol';

/** A call that the model asked for, and that has not reached the world. */
export interface AskedCall {
  id: string | undefined;
  /** The world's name for the tool, if it has that tool. */
  name: string;
  text: string;
  args: Json;
  offered: boolean;
  response: Answer;
}

const plain = (name: string) => name.replace(/\W/g, '_');

/** Holds the calls that a run's model asked for against those that its world received. */
export class CallLedger {
  private open: AskedCall[] = [];

  constructor(private readonly toolNames: readonly string[]) {}

  expect(response: Answer, request: JsonObject): void {
    const offered = recordsIn(request.tools ?? request.functions).map((tool) =>
      stringIn(recordIn(tool.function ?? tool.custom ?? tool).name),
    );
    for (const { id, name, args: text } of response.calls) {
      const tool = this.toolFor(name);
      // The agent's own tools, such as a handoff or a structured answer, are not meant to reach the world.
      if (tool === undefined && offered.includes(name)) continue;
      this.open.push({
        id,
        name: tool ?? name,
        text,
        args: readArguments(text).args,
        offered: offered.includes(name),
        response,
      });
    }
  }

  /** The request behind a call that the world has received. On its way, an SDK may have added or stripped arguments. */
  claim(name: string, args: Json): AskedCall | undefined {
    const candidates = this.open.filter((call) => call.name === name);
    const overlap = (one: Json, other: Json) => matches(one, other, { partial: true });
    const found =
      candidates.find((call) => equalJson(call.args, args)) ??
      candidates.findLast((call) => isRecord(call.args) && overlap(args, call.args)) ??
      candidates.findLast((call) => isRecord(call.args) && overlap(call.args, args)) ??
      candidates.find((call) => isRecord(call.args)) ??
      candidates[0];
    this.open = this.open.filter((call) => call !== found);
    return found;
  }

  awaits(name: string): boolean {
    return this.open.some((call) => call.name === name);
  }

  /** Removes the calls that have one of these ids, or all of them. */
  take(ids?: readonly (string | undefined)[]): AskedCall[] {
    const taken = this.open.filter(({ id }) => !ids || (id !== undefined && ids.includes(id)));
    this.open = this.open.filter((call) => !taken.includes(call));
    return taken;
  }

  /** SDKs replace punctuation in a tool's name, and MCP clients put their server's name before it. */
  private toolFor(name: string): string | undefined {
    if (this.toolNames.includes(name)) return name;
    return this.toolNames.find((tool) => plain(name) === plain(tool) || name.endsWith(`__${tool}`));
  }
}
