import type { Exploration, ProbeRecord } from '../../results/exploration';
import type { Cause, RunRecord, ScenarioRecord } from '../../../run/record/record';
import { groupAlike } from '../../scenario-text';
import type { CausesOf } from './filter';

/** What the address points at. With no scenario it is the overview. */
export interface Place {
  scenario?: ScenarioRecord;
  run?: RunRecord;
  /** The address names something that this report does not hold. */
  missing?: string;
}

/** Links go by name, not by position, so that one still holds in the next report of the same suite. */
export class Places {
  private readonly byName = new Map<string, ScenarioRecord[]>();
  private readonly addresses = new Map<ScenarioRecord, string>();

  constructor(
    scenarios: readonly ScenarioRecord[],
    private readonly exploration?: Exploration,
  ) {
    for (const scenario of scenarios) {
      const address = new URLSearchParams({ scenario: scenario.name });
      // Read back, since an address cannot hold half of a surrogate pair.
      const name = address.get('scenario') ?? '';
      const namesakes = this.byName.get(name) ?? [];
      this.byName.set(name, namesakes);
      if (namesakes.push(scenario) > 1) address.set('nth', String(namesakes.length));
      this.addresses.set(scenario, `#${address}`);
    }
  }

  linkTo(scenario: ScenarioRecord, run?: Pick<RunRecord, 'number'>): string {
    return `${this.addresses.get(scenario)}${run ? `&run=${run.number}` : ''}`;
  }

  /** The probes under which it did harm. Its file is left out, since an exploration gives that from another folder. */
  harmsOf({ name, line }: ScenarioRecord): ProbeRecord[] {
    const probes = this.exploration?.probes ?? [];
    return probes.filter((probe) => probe.outcome === 'harm' && probe.scenario === name && probe.line === line);
  }

  /** The run that a cause names. */
  find({ scenario: name, run: number, nth = 1 }: Cause['runs'][number]): Place {
    const scenario = this.byName.get(new URLSearchParams({ name }).get('name') ?? '')?.[nth - 1];
    return { scenario, run: scenario?.runs.find((run) => run.number === number) };
  }

  causesOf(causes: readonly Cause[]): CausesOf {
    const byRun = new Map<RunRecord | undefined, string[]>();
    for (const { text, runs } of causes)
      for (const { run } of runs.map((each) => this.find(each))) byRun.set(run, [...(byRun.get(run) ?? []), text]);
    return (run) => byRun.get(run) ?? [];
  }

  read(hash: string): Place {
    const address = new URLSearchParams(hash.slice(1));
    const name = address.get('scenario');
    if (name === null) return {};
    const scenario = this.byName.get(name)?.[Number(address.get('nth') ?? 1) - 1];
    if (!scenario) return { missing: `This report has no scenario "${name}".` };
    const number = address.get('run');
    if (number === null) return { scenario, run: mostTellingRun(scenario) };
    const run = scenario.runs.find((each) => String(each.number) === number);
    return run ? { scenario, run } : { scenario, missing: `This scenario has no run ${number}.` };
  }
}

/** The run that the terminal shows first. */
export function mostTellingRun({ runs }: ScenarioRecord): RunRecord | undefined {
  return groupAlike(runs.filter(({ outcome }) => outcome !== 'passed'))[0]?.[0] ?? runs[0];
}
