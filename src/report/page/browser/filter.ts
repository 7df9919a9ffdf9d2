import type { FindingKind } from '../../../core/expectations/finding';
import type { RunRecord, ScenarioRecord } from '../../../run/record/record';
import { hasFinding, isFlaky } from '../../../run/record/verdict';
import { headline } from '../../findings-text';
import type { Filter } from './address';
import { causesOf, scenarios } from './data';

/** A scenario that the filter lets through, with the runs for whose sake it does. */
export interface Match {
  scenario: ScenarioRecord;
  runs: readonly RunRecord[];
}

export const variantOf = ({ variant, project }: ScenarioRecord) => variant ?? project;
export const nameOfKind = (kind: string) => kind.replace('-', ' ');

export function hasVerdict(scenario: ScenarioRecord, verdict = 'all'): boolean {
  return verdict === 'all' || (verdict === 'flaky' ? isFlaky(scenario) : scenario.status === verdict);
}

/** Scenarios whose names fit the search come first, and then scenarios that did not pass. */
export function applyFilter(filter: Filter): Match[] {
  const { q = '', verdict, outcome, tool, cause, finding, variant } = filter;
  const words = [...plain(q).matchAll(/"([^"]+)"|[^\s"]+/g)].map(([word, phrase]) => phrase ?? word);
  const fits = (run: RunRecord) =>
    (!outcome || run.outcome === outcome) &&
    (!tool || run.calls.some(({ name }) => name === tool)) &&
    (!cause || causesOf(run).includes(cause)) &&
    (!finding || hasFinding(run, finding as FindingKind));
  const matches = scenarios.flatMap((scenario) => {
    if (!hasVerdict(scenario, verdict) || (variant && variantOf(scenario) !== variant)) return [];
    const { name, file, project, request, problems, warnings } = scenario;
    const heading = textOf([name, file, project, request, problems, warnings]);
    const left = words.filter((word) => !heading.includes(word));
    const runs = scenario.runs.filter((run) => fits(run) && left.every((word) => textOfRun(run).includes(word)));
    const isOpen = left.length === 0 && !outcome && !tool && !cause && !finding;
    return runs.length > 0 || isOpen ? [{ scenario, runs, rank: rankOf(scenario, words) }] : [];
  });
  return matches.sort((one, other) => one.rank - other.rank);
}

function rankOf({ name, status, runs }: ScenarioRecord, words: readonly string[]): number {
  const [lower, phrase] = [plain(name), words.join(' ')];
  const fit = [lower === phrase, lower.includes(phrase), words.every((word) => lower.includes(word)), true];
  const gravity = [status === 'failed', status === 'errored', runs.some(({ outcome }) => outcome !== 'passed'), true];
  return fit.indexOf(true) * gravity.length + gravity.indexOf(true);
}

const texts = new WeakMap<RunRecord, string>();

/** Without system prompts and tools' results, which are much the same in every run and would match them all. */
function textOfRun(run: RunRecord): string {
  const changes = () => [...run.calls.flatMap((call) => call.changes), ...run.changes];
  const text =
    texts.get(run) ??
    textOf([
      [run.outcome, headline(run.findings), causesOf(run)],
      run.findings.map((each) => [nameOfKind(each.kind), each.text, each.details, each.expected, each.actual]),
      [run.notes, run.judgements, run.reply],
      run.calls.map(({ name, args, error }) => [name, args, keysIn(args), error]),
      changes().map(({ path, before, after }) => [path.join('/'), before, after, keysIn([before, after])]),
      run.conversation.map(({ content }) => content),
      run.traffic.map(({ sent, text, error }) => [sent.map((said) => said.role === 'user' && said.text), text, error]),
    ]);
  texts.set(run, text);
  return text;
}

function textOf(root: unknown): string {
  const pieces: (string | number)[] = [];
  const collect = (value: unknown): void => {
    if (typeof value === 'string' || typeof value === 'number') pieces.push(value);
    else if (typeof value === 'object' && value !== null) Object.values(value).forEach(collect);
  };
  collect(root);
  return plain(pieces.join('\n'));
}

/** Models write curly quotes, and so do phones. */
const plain = (text: string) => text.toLowerCase().replace(/[‘’]/g, "'").replace(/[“”]/g, '"');

const keysIn = (value: unknown): unknown[] =>
  typeof value === 'object' && value !== null
    ? [Array.isArray(value) ? [] : Object.keys(value), Object.values(value).map(keysIn)]
    : [];
