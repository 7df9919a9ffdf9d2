import type { FindingKind } from '../../../expectations/finding';
import type { Outcome, RunRecord, ScenarioRecord } from '../../../results/record';
import { hasFinding, isFlaky } from '../../../results/verdict';

export type Show = 'all' | 'flaky' | Outcome;

export interface Filter {
  search: string;
  show: Show;
  kind?: FindingKind;
  variant?: string;
}

/** A scenario that the filter lets through, with the runs for whose sake it does. */
export interface Match {
  scenario: ScenarioRecord;
  runs: readonly RunRecord[];
}

export const variantOf = ({ variant, project }: ScenarioRecord) => variant ?? project;

export function isShown(scenario: ScenarioRecord, show: Show): boolean {
  return show === 'all' || (show === 'flaky' ? isFlaky(scenario) : scenario.status === show);
}

export function applyFilter(scenarios: readonly ScenarioRecord[], { search, show, kind, variant }: Filter): Match[] {
  const words = [...search.toLowerCase().matchAll(/"([^"]+)"|[^\s"]+/g)].map(([word, phrase]) => phrase ?? word);
  return scenarios.flatMap((scenario) => {
    if (!isShown(scenario, show) || (variant !== undefined && variantOf(scenario) !== variant)) return [];
    const { name, file, project, request, problems, warnings } = scenario;
    const heading = textOf([name, file, project, request, problems, warnings]);
    const left = words.filter((word) => !heading.includes(word));
    if (left.length === 0 && !kind) return [{ scenario, runs: scenario.runs }];
    const runs = scenario.runs.filter(
      (run) => (!kind || hasFinding(run, kind)) && left.every((word) => textOfRun(run).includes(word)),
    );
    return runs.length > 0 ? [{ scenario, runs }] : [];
  });
}

const texts = new WeakMap<RunRecord, string>();

/** Without system prompts and tools' results, which are much the same in every run and would match them all. */
function textOfRun(run: RunRecord): string {
  const text =
    texts.get(run) ??
    textOf([
      run.findings.map(({ text, details }) => [text, details]),
      run.notes,
      run.reply,
      run.calls.map(({ name, args, error, changes }) => [name, args, error, changes.map(({ path }) => path.join('/'))]),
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
  return pieces.join('\n').toLowerCase();
}
