import { withOffered } from '../../core/calls/offered-tools';
import type { Played } from '../../run/run-once';
import { toCode } from '../../util/json/code';
import { isList, isRecord } from '../../util/json/json';
import { formatPath, type Path } from '../../util/json/path';
import { print } from '../../util/json/print';
import { numbered } from '../../util/text/count';
import { oneLine } from '../../util/text/one-line';
import { fit } from '../../report/findings-text';
import type { CommandScenario } from '../frame';
import { patternOf, withoutLeftOut, type Tree } from '../write-checks/changes';
import { anyLike, Matcher } from '../write-checks/matchers';
import { mergePatterns, VARIES } from '../write-checks/merge-patterns';
import { isReworded } from '../write-checks/wording';
import { openValues } from './open-values';

const REWORDED = 'the model worded this differently in each run';
const MAX_WAYS = 4;
const MAX_LINES = 8;

/** How one run ended. */
export interface Ending {
  played: Played;
  pattern: Tree;
  /** In place of the run's number. */
  name?: string;
}

export function endingOf(played: Played, scenario: CommandScenario, changes = played.record.changes): Ending {
  const { generated, meaningOf } = openValues(played, changes, scenario);
  const world = { ...played.evidence, meaningOf, redact: <Value>(value: Value) => played.secrets.redact(value) };
  return { played, pattern: patternOf({ ...played.record, changes, generated }, world) };
}

/** The pattern that all of these runs fit, with what the model worded freely left open. `undefined` if they end differently. */
export function commonPattern(endings: readonly Ending[], { plan }: CommandScenario): Tree | undefined {
  const offered = endings.flatMap(({ played }) => [
    ...(played.log.find((entry) => entry.kind === 'closed')?.offered ?? []),
  ]);
  const tools = withOffered(plan.blueprint.tools, new Map(offered));
  const runs = endings.map(({ played }) => played.record);
  return mergePatterns(
    endings.map(({ pattern }) => pattern),
    (values) =>
      values.every((value) => typeof value === 'string') && isReworded(values, runs, tools)
        ? anyLike('', REWORDED)
        : undefined,
  );
}

/** Each way in which the runs ended, by what sets it apart from the others. */
export function describeWays(endings: readonly Ending[], scenario: CommandScenario): string[] {
  const ways: Ending[][] = [];
  for (const ending of endings) {
    const way = ways.find((others) => commonPattern([...others, ending], scenario));
    if (way) way.push(ending);
    else ways.push([ending]);
  }
  const allLines = ways.map((way) => linesOf(withoutLeftOut(commonPattern(way, scenario))));
  const shown = ways.slice(0, MAX_WAYS).flatMap((way, at) => {
    const { calls, reply } = (way[0] as Ending).played.record;
    const numbers = way.flatMap(({ name, played }) => (name ? [] : played.record.number));
    const names = [...way.flatMap(({ name }) => name ?? []), ...(numbers.length > 0 ? [numbered('Run', numbers)] : [])];
    const own = (allLines[at] ?? []).filter((line) => !allLines.every((lines) => lines.includes(line)));
    const lines = [
      ...fit(
        own.length > 0 ? own : [allLines[at]?.length ? 'only the changes that all runs made' : 'no change'],
        MAX_LINES,
      ),
      `called: ${[...new Set(calls.map(({ name }) => name))].join(', ') || 'no tool'}`,
      ...(reply === undefined ? [] : [`said: ${print(reply, 160)}`]),
    ];
    return [`${names.join(', ')}:`, ...lines.map((line) => `  ${oneLine(line, 240)}`)];
  });
  return [...shown, ...(ways.length > MAX_WAYS ? [`… and ${ways.length - MAX_WAYS} more ways`] : [])];
}

/** For the world's `ignore`, the first field that all runs have and whose values differ. */
export function differingField(endings: readonly Ending[]): string | undefined {
  const [first = [], ...others] = endings.map(({ pattern }) => checksIn(pattern, []));
  const differs = ([path, code]: [Path, string]) => {
    const theirs = others.map((checks) => checks.find(([other]) => formatPath(other) === formatPath(path))?.[1]);
    return !theirs.includes(undefined) && theirs.some((other) => other !== code);
  };
  const path = first.find(differs)?.[0];
  return path
    ?.join('.')
    .replace(/\.(created|updated)\.[^.]+(\.to)?(?=\.)/g, '.*')
    .replace(/\.(updated|becomes)\b/g, '');
}

const linesOf = (pattern: unknown) => checksIn(pattern, []).map(([path, code]) => `${formatPath(path)}  ${code}`);

function checksIn(pattern: unknown, path: Path): [Path, string][] {
  const parts = pattern instanceof Matcher || !(isList(pattern) || isRecord(pattern)) ? [] : Object.entries(pattern);
  const shown = pattern instanceof Matcher && pattern.text.includes(VARIES) ? pattern.sample : pattern;
  if (parts.length === 0) return path.length === 0 ? [] : [[path, toCode(shown)]];
  return parts.flatMap(([key, part]) => checksIn(part, [...path, key]));
}
