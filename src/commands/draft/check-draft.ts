import { print } from '../../util/json/print';
import { count } from '../../util/text/count';
import type { Incident } from './incident';

/** Where a script's calls are not, one for one and in order, the tool runs that the trace itself has recorded. */
export function doubtsAbout({ answers, calls, ran, turns }: Incident): string[] {
  // With no spans for tools, a result is the only record of a run.
  const didRun = ran.length > 0 ? (call: (typeof calls)[number]) => ran.includes(call) : undefined;
  const lacking = calls.filter((call) => !(didRun?.(call) ?? call.result !== undefined));
  // The calls of an answer may run in any order.
  const steps = ran.map((call) => answers.findIndex((answer) => answer.calls.includes(call)));
  const early = ran.find((_, at) => (steps[at] ?? 0) < (steps[at - 1] ?? 0));
  // An answer with no call ends its turn, so the agent would ask for nothing after the last of those.
  const replies = answers.filter((answer) => answer.calls.length === 0);
  const last = replies[Math.max(turns.length, 1) - 1];
  const unreached = last ? answers.length - answers.indexOf(last) - 1 : 0;
  return [
    ...(unreached > 0
      ? [
          `In doubt. The script has ${count(unreached, 'step')} after the last turn's reply. A step may be doubled, another agent's, or a call that was read as words.`,
        ]
      : []),
    ...lacking.map(
      (call) =>
        `In doubt. The trace has no record that call ${calls.indexOf(call) + 1}, of ${print(call.name)}, ran. Remove it if it did not, or is there twice.`,
    ),
    ...(early ? [`In doubt. ${print(early.name)} ran later than the script has it.`] : []),
  ];
}
