import { print } from '../../util/json/print';
import type { Results, RunRecord, ScenarioRecord } from '../../run/record/record';
import { count, numbered } from '../../util/text/count';
import { UsageError } from '../../util/text/usage-error';
import { writeChanges } from '../write-checks/changes';
import { formatDraft } from './format-draft';
import { withoutCredentials } from './redact';

export interface Choice {
  name?: string;
  run?: number;
}

export function draftFromResults({ scenarios }: Results, choice: Choice): string {
  const scenario = choose(scenarios, choice.name);
  const { runs } = scenario;
  const chosen =
    choice.run === undefined
      ? (runs.find(({ outcome }) => outcome === 'passed') ?? runs[0])
      : runs.find(({ number }) => number === choice.run);
  if (!chosen) {
    const numbers = runs.map(({ number }) => number);
    const wanted = choice.run === undefined ? 'run' : `run ${choice.run}`;
    const remedy = runs.length > 0 ? `Choose among ${numbered('run', numbers)}.` : 'Run it first.';
    throw new UsageError(`${print(scenario.name)} has no ${wanted}. ${remedy}`);
  }
  const run = withoutCredentials(chosen);
  const changes = writeChanges(run);
  const isUnchanged = Object.keys(changes).length === 0;
  // An agent that does nothing leaves the state unchanged too.
  const calls = isUnchanged
    ? [...new Set(run.calls.filter(({ status }) => status === 'ok').map(({ name }) => name))]
    : [];
  const said = run.conversation.filter(({ role }) => role === 'user').map(({ content }) => content);
  const undeclared = run.changes.filter(({ kind, path }) => kind === 'created' && path.length === 1);
  const isReordered = run.changes.some(({ kind }) => kind === 'reordered');
  return formatDraft({
    name: `${scenario.name}, as in run ${run.number}`,
    turns: said.length > 0 || scenario.request === undefined ? said : [scenario.request],
    options: { faults: faultsIn(run), expect: { changes, calls: calls.length > 0 ? calls : undefined } },
    above: [
      run.outcome === 'passed'
        ? 'This states what the run did. Check that it is what should happen.'
        : `This run ${run.outcome}. The draft states what it did, so correct it to what should happen.`,
      `Results do not hold a scenario's own state, rules or script. Copy any from ${scenario.file}${scenario.line ? `:${scenario.line}` : ''}.`,
      isUnchanged && calls.length === 0 && 'An agent that does nothing passes this. Add expect.reply.',
      ...undeclared.map(
        ({ path }) => `Declare ${print(path[0])} in the world's state, as undefined, so that a scenario can name it.`,
      ),
      isReordered && 'An array was reordered. If its order counts, state it with "becomes".',
    ],
  });
}

function choose(scenarios: readonly ScenarioRecord[], wanted: string | undefined): ScenarioRecord {
  const exact = scenarios.filter(({ name }) => name === wanted);
  const found =
    exact.length > 0 ? exact : scenarios.filter(({ name }) => name.toLowerCase().includes(wanted?.toLowerCase() ?? ''));
  if (found[0] && found.length === 1) return found[0];
  if (exact.length > 1)
    throw new UsageError(
      `${count(exact.length, 'scenario')} are named ${print(wanted)}. Run only that one, or rename it.`,
    );
  const names = (found.length > 0 ? found : scenarios).slice(0, 10).map(({ name }) => `\n  ${print(name, 200)}`);
  const problem =
    found.length > 0
      ? `${count(found.length, 'scenario')} could be meant`
      : `No scenario's name has ${print(wanted ?? '')}`;
  throw new UsageError(`${problem}. Choose one with -t and its name, or a part of it:${names.join('')}`);
}

function faultsIn({ calls }: RunRecord): object[] | undefined {
  const valid = calls.filter(({ status }) => status !== 'invalid');
  const faults = valid.flatMap(({ name: tool, fault, error }, at) => {
    const on = valid.slice(0, at + 1).filter(({ name }) => name === tool).length;
    return fault ? { tool, on, afterWrite: fault === 'after-write' || undefined, error } : [];
  });
  return faults.length > 0 ? faults : undefined;
}
