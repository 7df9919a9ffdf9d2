import type { CallRecord, RunRecord } from '../../run/record/record';
import { accessOf, Code, toCode } from '../../util/json/code';
import { isRecord, ownField, type Json } from '../../util/json/json';
import { readTime } from '../../util/text/times';
import { wordsOf } from '../../util/text/words';
import { generatedIn } from './generated-in';

const callsOf = (tool: string, { calls }: Pick<RunRecord, 'calls'>) => calls.filter(({ name }) => name === tool);

/** A rule against a call that no passing run made: of another tool, or with another id or amount. */
export function writeRule(
  { name: tool, args }: CallRecord,
  passing: readonly RunRecord[],
): string | object | undefined {
  const made = passing.flatMap((run) => callsOf(tool, run));
  if (made.length === 0) return tool;
  const generated = passing.map(generatedIn);
  // The next run may word a text anew, and have other ids and times.
  const isSteady = (value: Json | undefined) =>
    value !== undefined &&
    typeof value !== 'object' &&
    !/\s/.test(`${value}`) &&
    !generated.some((isGenerated) => isGenerated(value, 'id')) &&
    !wordsOf(value).some(readTime);
  for (const [name, value] of Object.entries(isRecord(args) ? args : {})) {
    const allowed = [...new Set(made.map((call) => (isRecord(call.args) ? ownField(call.args, name) : undefined)))];
    if (allowed.includes(value) || !allowed.every(isSteady)) continue;
    const isOther = allowed.map((each) => `${accessOf('args', [name])} !== ${toCode(each)}`).join(' && ');
    return { tool, when: new Code(`({ args }) => ${isOther}`) };
  }
  return undefined;
}

/** A check against a run that called a tool more often than any passing run, or never with the success that all of those had. */
export function writeCallCheck(tool: string, wrong: RunRecord, passing: readonly RunRecord[]) {
  const valid = (run: RunRecord) => callsOf(tool, run).filter(({ status }) => status !== 'invalid').length;
  const succeeds = (run: RunRecord) => callsOf(tool, run).some(({ status }) => status === 'ok');
  const most = Math.max(...passing.map(valid));
  const isUnused = passing.every((run) => callsOf(tool, run).length === 0);
  if (valid(wrong) > most) return { option: 'forbid', entry: isUnused ? tool : { tool, moreThan: most } };
  return !succeeds(wrong) && passing.every(succeeds) ? { option: 'expect.calls', entry: tool } : undefined;
}
