import { relative, sep } from 'node:path';
import type { RunRecord, ScenarioHeader, ScenarioRecord } from '../../run/record/record';
import { shareTexts } from '../../run/record/share-texts';
import { statusOf } from '../../run/record/verdict';
import type { JournalLine } from './journal';
import { getOrInsert } from '../../util/memoize';

const UNFINISHED = 'It did not finish: its worker was stopped, or its test file failed.';

/** An attempt at a scenario. A host may run a file again if its worker exits. */
interface Try {
  header: ScenarioHeader;
  /** By number, with holes for those that did not finish. */
  runs: RunRecord[];
  problems: string[];
  warnings?: string[];
  hasEnded: boolean;
}

/** All that is known of one scenario. Facts are only added, and the status is always worked out afresh. */
export class JournaledScenario {
  /** Among the host's results for its file, where the host can tell. */
  position: number | undefined;
  readonly tries: Try[] = [];

  constructor(
    readonly testPath: string,
    readonly project: string | undefined,
    readonly index: number,
    readonly title: string,
  ) {}

  /** There is none if it never started. */
  get record(): ScenarioRecord | undefined {
    return joinTries(this.tries.map(recordOf));
  }

  /** The host has failed its test for a reason of its own, such as a hook. `header` serves if it never started. */
  addProblems(problems: string[], header: ScenarioHeader): void {
    const last = this.tries.at(-1);
    if (last) last.problems.push(...problems);
    else this.tries.push({ header, runs: [], problems, hasEnded: true });
  }
}

/** What the journal says of a suite, whichever host has run it. */
export class Journaled {
  /** By test file: its files of cases, and what its stores are made from. */
  readonly inputs = new Map<string, Set<string>>();
  /** What went wrong outside any scenario. */
  readonly problems: string[] = [];
  /** The test files that their host has failed from outside. */
  protected readonly failedFiles: JournalLine[] = [];
  private readonly byKey = new Map<string, JournaledScenario>();

  constructor(private readonly rootDir: string) {}

  get scenarios(): JournaledScenario[] {
    return [...this.byKey.values()];
  }

  /** Returns the try that the line has ended, if it has. */
  add(line: JournalLine): ScenarioRecord | undefined {
    if (line.type === 'problem') this.problems.push(line.message);
    if (line.type === 'failed') this.failedFiles.push(line);
    if (line.type === 'problem' || line.type === 'failed' || line.type === 'command') return undefined;
    const { testPath, project } = line;
    const keyOf = (index: number | null) => JSON.stringify([project, testPath, index]);
    const inputs = getOrInsert(this.inputs, testPath, () => new Set());
    if (line.type === 'input') inputs.add(line.file);
    for (const [position, index] of line.type === 'positions' ? line.scenarios.entries() : []) {
      const placed = this.byKey.get(keyOf(index));
      if (placed) placed.position = position;
    }
    if (!('index' in line)) return undefined;

    const scenario = this.byKey.get(keyOf(line.index));
    if (line.type === 'declare') {
      const declared = new JournaledScenario(testPath, project, line.index, line.title);
      declared.tries.push(...(scenario?.tries ?? []));
      this.byKey.set(keyOf(line.index), declared);
    }
    if (line.type === 'start') {
      const header = { ...line.header, file: this.relative(testPath) };
      scenario?.tries.push({ header, runs: [], problems: [], hasEnded: false });
    }
    const current = scenario?.tries.at(-1);
    if (!current) return undefined;
    if (line.type === 'run') current.runs[line.run.number - 1] = shareTexts(line.run);
    if (line.type === 'late') current.problems.push(line.message);
    if (line.type !== 'end') return undefined;
    current.problems.push(...line.problems);
    return recordOf(Object.assign(current, { warnings: line.warnings, hasEnded: true }));
  }

  relative(file: string): string {
    return relative(this.rootDir, file).replaceAll(sep, '/');
  }
}

function recordOf({ header, runs, problems, warnings, hasEnded }: Try): ScenarioRecord {
  const record = { ...header, problems, ...(warnings && { warnings }), runs: runs.flat() };
  if (hasEnded) return { ...record, status: statusOf(record) };
  // Some of its runs are missing, so only a problem can decide.
  const status = problems.length > 0 ? statusOf(record) : 'errored';
  return { ...record, status, problems: [UNFINISHED, ...problems] };
}

/** A second try cannot wash out the first: all finished runs are kept, and the worst status stands. */
function joinTries(tries: readonly ScenarioRecord[]): ScenarioRecord | undefined {
  const worst =
    tries.find(({ status }) => status === 'failed') ?? tries.find(({ status }) => status === 'errored') ?? tries[0];
  if (!worst) return undefined;
  const ordered = [worst, ...tries.filter((each) => each !== worst)];
  const runs = ordered.flatMap((each) => each.runs);
  const warnings = [...new Set(ordered.flatMap((each) => each.warnings ?? []))];
  return {
    ...worst,
    ...(warnings.length > 0 && { warnings }),
    problems: [...new Set(ordered.flatMap(({ problems }) => problems))],
    runs: tries.length > 1 ? runs.map((run, index) => ({ ...run, number: index + 1 })) : runs,
  };
}
