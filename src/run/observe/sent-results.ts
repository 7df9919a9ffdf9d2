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
  /** What the model has written, in which it may have asked for a call in words. */
  readonly answerTexts: string[] = [];
  /** A request shares the entries that it repeats with the request before it. */
  private readonly fromUser = new WeakMap<JsonObject, boolean>();
  private readonly seen = new Set<string>();

  constructor(private readonly nameOf: (call: RequestedCall) => string) {}

  /** `key` is the same for a result in each request that holds it. `event` is absent for one that is only repeated. */
  read({ protocol, body }: ModelRequest): { key: string; result: ToolResult; event?: SentBack }[] {
    const results = resultsIn(protocol, body);
    const held = body[protocol.conversation];
    const entries = isList(held) ? held.map(recordIn) : [];
    const isUsers = (entry: JsonObject) => {
      if (!this.fromUser.has(entry))
        this.fromUser.set(entry, protocol.messagesIn({ [protocol.conversation]: [entry] })[0]?.role === 'user');
      return this.fromUser.get(entry);
    };
    const lastWords = results.length > 0 ? entries.findLastIndex(isUsers) : -1;
    const isAfterUser = ({ path }: ToolResult) => Number(path[1] ?? 0) > lastWords;
    // A result before the user's last words is from before the run, as in an example, unless the model has named its tool.
    const isOfRun = (result: ToolResult) =>
      isAfterUser(result) || this.answerTexts.some((said) => result.call && said.includes(result.call.name));
    const contentOf = ({ call, name }: ToolResult) => `${call?.name ?? name} ${call?.args}`;
    const counts = new Map<string, number>();

    return results.map((result, at) => {
      const { call, callId = call?.id, text, mark, turn } = result;
      const subject = `${callId} ${contentOf(result)}`;
      counts.set(subject, (counts.get(subject) ?? 0) + 1);
      const key = `${counts.get(subject)} ${subject}`;
      const isLatest = turn === results.at(-1)?.turn && isAfterUser(result);
      if (this.seen.has(key) && !isLatest) return { key, result };
      this.seen.add(key);
      const alike = results.slice(0, at + 1).filter((other) => contentOf(other) === contentOf(result));
      const occurrence = isOfRun(result) ? alike.filter(isOfRun).length : 0;
      const [name, args] = call ? [this.nameOf(call), argumentsOf(call).args] : [result.name];
      return { key, result, event: { kind: 'sent-back', callId, name, args, text, mark, isLatest, occurrence } };
    });
  }
}
