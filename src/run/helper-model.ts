import type { LoggedCall } from '../core/calls/logged-call';
import { groupBy } from '../util/json/group-by';
import { parseStructured } from '../util/json/parse-json';
import { print } from '../util/json/print';
import { chatWith } from '../edge/model/chat-client';
import type { Speaker } from '../edge/model/exchange';
import { textIn } from '../edge/model/protocols/loose';
import { compileScript } from '../edge/model/script';
import type { Traffic } from '../edge/model/traffic';
import { messageOf } from '../util/text/message-of';
import { UsageError } from '../util/text/usage-error';
import type { HelperModel, Run, ScenarioSpec } from './spec';

export function loadScript(traffic: Traffic, speaker: Speaker, script: ScenarioSpec['script'], run: Run): void {
  if (!script) return;
  const place = speaker === 'agent' ? 'script' : `${speaker}.script`;
  traffic.script(compileScript(place, forRun(place, script, run)), speaker);
}

/** What a step's function is given. The calls of one answer are in the order asked for, however the app ran them. */
export function resultsOf(calls: readonly LoggedCall[]): unknown[] {
  const byAnswer = [...groupBy(calls, (call) => call.response ?? call).values()];
  const positionOf = ({ facts }: LoggedCall) => facts.asked?.position ?? 0;
  return byAnswer
    .flatMap((together) => together.sort((one, other) => positionOf(one) - positionOf(other)))
    .map(({ record: { error, result = error } }) => parseStructured(result) ?? result);
}

/** An option that is given as it is, or as a function of the run. */
export function forRun(place: string, option: unknown, run: Run): unknown {
  try {
    return typeof option === 'function' ? Reflect.apply(option, undefined, [run]) : option;
  } catch (error) {
    throw new UsageError(`The function in "${place}" threw: ${messageOf(error)}`);
  }
}

export type AskHelper = (messages: readonly { role: string; content: string }[]) => Promise<string>;

/** The model that plays the user or the judge. Its requests are recorded and replayed with the agent's. */
export function helperModel(
  speaker: Speaker,
  { model, client, script }: HelperModel,
  traffic: Traffic,
  run: Run,
): AskHelper {
  loadScript(traffic, speaker, script, run);
  const ask = chatWith({ speaker, client, traffic, signal: run.signal });
  // A helper that hangs is no failure of the agent's, which `minPassRate` or `.failing` would accept.
  const noteSilence = () =>
    traffic.noteFailure(
      `The ${speaker}'s model had not answered when the run was cut off. If it needs longer, raise "timeoutMs".`,
      speaker,
    );
  return async (messages) => {
    run.signal.addEventListener('abort', noteSilence);
    try {
      const { message, finish_reason: finish } = await ask({ model, messages });
      const text = textIn(message.content).trim();
      if (finish !== 'length') return text;
      // What is there may be reasoning that has no closing tag to show it.
      const problem = `The ${speaker}'s model was cut off at the token limit, after ${print(text.slice(-100), 120)}.`;
      traffic.noteFailure(problem, speaker);
      throw new Error(problem);
    } finally {
      run.signal.removeEventListener('abort', noteSilence);
    }
  };
}
