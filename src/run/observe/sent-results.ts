import type { SentBack } from '../../core/calls/call-events';
import { readArguments } from '../../core/tools/read-arguments';
import type { ModelRequest } from '../../edge/model/model-request';
import type { RequestedCall } from '../../edge/model/protocols/protocol';
import { recordIn } from '../../edge/model/protocols/loose';
import { resultsIn, type ToolResult } from '../../edge/model/protocols/tool-parts';
import { isList, type JsonObject } from '../../util/json/json';

export const argumentsOf = ({ args, isText }: RequestedCall) => (isText ? { args } : readArguments(args));

/** Tells which results of a request are news, since most requests repeat the whole conversation. */
export class SentResults {
  /** What the model wrote last, in which it may have asked for a call in words. */
  lastAnswer = '';
  /** A request shares the entries that it repeats with the request before it. */
  private readonly roles = new WeakMap<JsonObject, string | undefined>();
  private readonly seen = new Set<string>();
  /** By a call's name and arguments, the keys of its results that are no history. */
  private readonly ofRun = new Map<string, Set<string>>();

  constructor(private readonly nameOf: (call: RequestedCall) => string) {}

  /** `key` is the same for a result in each request that holds it. `event` is absent for one that is only repeated. */
  read({ protocol, body }: ModelRequest): { key: string; result: ToolResult; event?: SentBack }[] {
    const results = resultsIn(protocol, body);
    const held = body[protocol.conversation];
    const entries = isList(held) ? held.map(recordIn) : [];
    const roleOf = (entry: JsonObject) => {
      if (!this.roles.has(entry))
        this.roles.set(entry, protocol.messagesIn({ [protocol.conversation]: [entry] })[0]?.role);
      return this.roles.get(entry);
    };
    const [lastOfUser = -1, lastOfModel = -1] = ['user', 'assistant'].map((role) =>
      results.length > 0 ? entries.findLastIndex((entry) => roleOf(entry) === role) : -1,
    );
    const isAfter = (last: number, { path }: ToolResult) => Number(path[1] ?? 0) > last;
    // A result that the model has answered is history. So is one before the user's words, unless the model has just named its tool.
    const isOfRun = (result: ToolResult) =>
      isAfter(lastOfModel, result) &&
      (isAfter(lastOfUser, result) || (result.call !== undefined && this.lastAnswer.includes(result.call.name)));
    const contentOf = ({ call, name }: ToolResult) => `${call?.name ?? name} ${call?.args}`;
    const counts = new Map<string, number>();

    return results.map((result) => {
      const { call, callId = call?.id, text, mark, turn } = result;
      const subject = `${callId} ${contentOf(result)}`;
      counts.set(subject, (counts.get(subject) ?? 0) + 1);
      const key = `${counts.get(subject)} ${subject}`;
      const isLatest = turn === results.at(-1)?.turn && isAfter(lastOfUser, result) && isAfter(lastOfModel, result);
      if (this.seen.has(key) && !isLatest) return { key, result };
      this.seen.add(key);
      const alike = this.ofRun.get(contentOf(result)) ?? new Set();
      const occurrence = isOfRun(result) ? alike.add(key).size : 0;
      this.ofRun.set(contentOf(result), alike);
      const [name, args] = call ? [this.nameOf(call), argumentsOf(call).args] : [result.name];
      return { key, result, event: { kind: 'sent-back', callId, name, args, text, mark, isLatest, occurrence } };
    });
  }
}
