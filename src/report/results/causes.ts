import { OUTSIDE, type Change } from '../../core/diff/change';
import type { Finding, FindingKind } from '../../core/expectations/finding';
import { groupBy } from '../../util/json/group-by';
import { without } from '../../util/json/without';
import { oneLine } from '../../util/text/one-line';
import type { Cause, RunRecord, ScenarioRecord } from '../../run/record/record';
import { HEADINGS } from '../findings-text';

type Named = Pick<Cause, 'text' | 'tool'>;

/** Where a finding's heading is a phrase, that is its cause too. */
function wordsFor(kind: FindingKind): string | undefined {
  if (kind === 'unfired-fault') return 'a fault never fired';
  if (kind === 'late-call') return 'a call after the end';
  return HEADINGS[kind]?.phrase;
}

const write = (how: string, tool: string): Named => ({ text: `${how} ${tool}`, tool });

/** The failed runs by what went wrong, the largest group first. A run is in each that applies to it. */
export function groupCauses(scenarios: readonly ScenarioRecord[]): Cause[] {
  const namesakes = new Map<string, number>();
  const failures = scenarios.flatMap((scenario) => {
    const nth = (namesakes.get(scenario.name) ?? 0) + 1;
    namesakes.set(scenario.name, nth);
    const failed = scenario.expectedToFail ? [] : scenario.runs.filter(({ outcome }) => outcome === 'failed');
    return failed.flatMap((run) => {
      const causes = new Map(causesOf(run, scenario).map((cause) => [cause.text, cause]));
      const place = { scenario: scenario.name, run: run.number, ...(nth > 1 && { nth }) };
      return [...causes.values()].map((cause) => ({ cause, place, others: causes.size }));
    });
  });
  return [...groupBy(failures, ({ cause }) => cause.text).values()]
    .flatMap((group) => {
      // The run to open is one that has little else wrong with it.
      const runs = group.toSorted((one, other) => one.others - other.others).map(({ place }) => place);
      return group[0] ? { ...group[0].cause, runs } : [];
    })
    .sort((one, other) => other.runs.length - one.runs.length || (one.text < other.text ? -1 : 1));
}

export function causesOf(run: RunRecord, scenario: Pick<ScenarioRecord, 'runs'>): Named[] {
  const { violations, findings, calls, wrongWrites = [] } = run;
  const broken = violations.map(({ kind, rule, tool }) => ({
    text: `broke the ${kind ?? 'rule'}: ${rule}`,
    ...(tool && { tool }),
  }));
  // A forbidden call's changes are unexpected too, which says nothing more.
  const isTold = (call: number | undefined) => violations.some((violation) => violation.call === call);
  const blamed = ({ calls: numbers }: Finding, how: string) =>
    numbers
      .filter((number) => !isTold(number))
      .map((number) =>
        number === OUTSIDE ? { text: 'a write outside any tool call' } : write(how, calls[number - 1]?.name ?? 'call'),
      );

  const isNeeded = (call: number) => findings.some(({ neededCalls }) => neededCalls?.includes(call));
  const ofFindings = findings.flatMap((finding): Named[] => {
    const { kind, text } = finding;
    if (kind === 'violation' || kind === 'provider') return [];
    if (kind === 'refused')
      return finding.calls.length > 0 ? blamed(finding, 'a refused effect of') : [{ text: 'a refused effect' }];
    if (kind === 'crash') return [{ text: oneLine(text.replace(/\S*\d\S*/g, '…'), 100) }];
    if (kind === 'missing-call') return [write('missing', text.split(' ', 1)[0] ?? '')];
    if (kind === 'unexpected-call') return blamed(finding, 'extra');
    const words = wordsFor(kind);
    if (words) return [{ text: words }];
    if (wrongWrites.length > 0) return [];
    if (kind === 'unexpected-change')
      return finding.calls.flatMap((call) => blamed({ ...finding, calls: [call] }, isNeeded(call) ? 'wrong' : 'extra'));
    return finding.calls.length > 0 ? blamed(finding, 'wrong') : missingWrites(finding, run, scenario);
  });
  const ofWrites = wrongWrites.filter(({ call }) => !isTold(call)).map(({ how, tool }) => write(how, tool));
  const all = [...broken, ...ofWrites, ...ofFindings];
  return all.length > 0 ? all : [{ text: findings[0]?.text ?? 'failed' }];
}

/** A change that did not happen has no call. A passing run tells which tool makes it. */
function missingWrites({ text }: Finding, run: RunRecord, { runs }: Pick<ScenarioRecord, 'runs'>): Named[] {
  const [place = 'the state'] = /^\S ([^\s/]+)/.exec(text)?.slice(1) ?? [];
  const writersIn = ({ calls }: RunRecord) =>
    calls.filter(({ changes }) => changes.some(({ path }: Change) => path[0] === place)).map(({ name }) => name);
  const lacking = without(writersIn(runs.find(({ outcome }) => outcome === 'passed') ?? run), writersIn(run));
  return lacking.length > 0 ? lacking.map((tool) => write('missing', tool)) : [{ text: `missing change in ${place}` }];
}
