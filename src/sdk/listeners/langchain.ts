import { asJson } from '../../core/tools/own-tool';
import { isList, isRecord } from '../../util/json/json';
import { messageOf } from '../../util/text/message-of';
import { whenLoaded, wrapMethod } from './loaded-sdk';
import { report, setForEachRun } from './report';

// LangChain's callbacks do not always name a call, and cannot be added to every run without changing the app's config.
// So its public `invoke` methods are wrapped. The types list only what is read.

type Invokable = { prototype: { invoke(input: unknown, ...rest: unknown[]): Promise<unknown> } };

const SIGN = 'ls:tracing_async_local_storage';

/** The ids of the calls in progress. A tool may hand its call on to another, and that is still one call. */
const running = setForEachRun();

/** The start is not reported, since `invoke` begins before the arguments are checked. */
async function reportEnd(name: string, callId: string, args: unknown, invoke: () => Promise<unknown>) {
  const call = { name, callId, args: asJson(args) };
  running().add(callId);
  try {
    const answer = await invoke();
    const { status, content } = (answer ?? {}) as { status?: unknown; content?: unknown };
    if (status === 'error') report({ kind: 'threw', ...call, error: messageOf(content) });
    else if (status === 'success') report({ kind: 'returned', ...call, result: asJson(content) });
    // A `Command`, or a message with no status, shows only that the tool has run.
    else report({ kind: 'started', ...call });
    return answer;
  } catch (error) {
    // LangGraph's `interrupt()` throws such an error, and the tool is invoked again when the graph resumes.
    const isPause = (error as { is_bubble_up?: boolean } | undefined)?.is_bubble_up;
    if (!isPause) report({ kind: 'threw', ...call, error: messageOf(error) });
    throw error;
  } finally {
    running().delete(callId);
  }
}

export const listenToLangchain = whenLoaded<{ StructuredTool?: Invokable }>('@langchain/core/tools', SIGN, (sdk) => {
  wrapMethod(sdk.StructuredTool, 'invoke', (own) => {
    return function (this: { name: string }, input, ...rest) {
      const invoke = () => own.call(this, input, ...rest);
      const { type, id, args } = isRecord(input) ? input : ({} as Record<string, unknown>);
      const isModelsCall = type === 'tool_call' && typeof id === 'string' && !running().has(id);
      return isModelsCall ? reportEnd(this.name, id, args, invoke) : invoke();
    };
  });
});

/** `humanInTheLoopMiddleware` interrupts a graph once for all of an answer's calls, or once for each. */
function reportHeld({ value }: { value?: unknown }): void {
  if (!isRecord(value)) return;
  const waiting = isList(value.actionRequests) ? value.actionRequests : value.type === 'tool_approval' ? [value] : [];
  for (const { name, args, tool_call_id: id } of waiting.filter((each) => isRecord(each))) {
    if (typeof name === 'string') report({ kind: 'held', name, args, callId: typeof id === 'string' ? id : undefined });
  }
}

export const listenToLanggraph = whenLoaded<{ CompiledStateGraph?: Invokable }>('@langchain/langgraph', SIGN, (sdk) => {
  wrapMethod(sdk.CompiledStateGraph, 'invoke', (invoke) => {
    return async function (this: unknown, ...given) {
      const state = await invoke.apply(this, given);
      (state as { __interrupt__?: { value?: unknown }[] } | undefined)?.__interrupt__?.forEach(reportHeld);
      return state;
    };
  });
});
