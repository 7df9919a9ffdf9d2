import { print } from '../json/print';
import { Providers } from '../model/live-source';
import { removeReports } from '../report/output-folder';
import { formatScenarioFailure } from '../report/scenario-text';
import { describeWorld } from '../results/describe-world';
import type { ScenarioHeader } from '../results/record';
import { isScripted, type Plan } from '../runner/plan';
import { Pool } from '../runner/pool';
import { RecordedAnswers } from '../runner/recorded-answers';
import { runScenario, type ScenarioEvent } from '../runner/run-scenario';
import type { Settings } from '../runner/settings';
import { oneLine } from '../text/one-line';
import { redact } from '../text/secrets';
import { errorAt, userPlace } from '../text/stack';
import type { DeclaredTest } from './host';
import { refuseIdleMocks } from './idle-mocks';
import { folderWithoutReporter } from './shared-folder';
import { pointingAt } from './pointing-at';
import { testFile } from './test-file';

interface Declared {
  plan: Plan;
  settings: Settings;
  output: string;
  index: number;
  title: string;
  origin: Error;
  failing: boolean | undefined;
  /** `cases.csv:12`, for one that comes from a file. */
  place: string | undefined;
}

/** The function of a scenario's test. It has the scenario run, tells the journal, and throws unless it has passed. */
export function scenarioTest(declared: Declared): DeclaredTest['run'] {
  const { plan, settings, output, index, origin, place } = declared;
  const file = testFile();
  const { journal, host } = file;
  const { invocation } = host;
  const project = host.file.projectName;

  async function play(name: string): Promise<Error | undefined> {
    pointingAt(origin, refuseIdleMocks);
    const header = headerOf(declared, name, file.path);
    const providers = () => (file.providers ??= new Providers(settings, invocation.journal ?? folderWithoutReporter()));
    const pool = (file.pool ??= new Pool(settings.concurrency));
    if (invocation.task === 'audit') {
      const { auditInPlace } = require('./audit-in-place') as typeof import('./audit-in-place');
      const entry = await auditInPlace(plan, { ...header, project }, invocation.rootDir);
      return void journal({ type: 'audit', index, entry });
    }
    if (invocation.task === 'explore') {
      const { exploreInPlace } = require('./explore-in-place') as typeof import('./explore-in-place');
      const { rootDir, journal: journalFolder = '' } = invocation;
      const around = { index, name, rootDir, journalFolder, pool, providers: providers(), tell: journal };
      return void (await exploreInPlace(plan, { ...header, project }, around));
    }
    if (settings.mode !== 'live' && !isScripted(plan) && (file.recorded.get(name) ?? index) !== index)
      return errorAt(
        origin,
        `Two scenarios of this file are named ${print(name)}, and would share a recording. Rename one.`,
      );
    file.recorded.set(name, index);
    const failTest = file.watcher.holdCurrentTest();
    journal({ type: 'start', index, header });
    if (invocation.reportFolder !== undefined && file.recorded.size === 1) removeReports(invocation.reportFolder);

    function onEvent(event: ScenarioEvent): void {
      if (event.kind === 'run') return journal({ type: 'run', index, run: event.run });
      const { text, details = [] } = event.finding;
      const message = [`Run ${event.run}: ${text}`, ...details].join('\n  ');
      journal({ type: 'late', index, message });
      failTest(errorAt(origin, message));
    }
    const location = { name, testPath: file.path, project, output, command: host.rerunCommand(name) };
    const source = new RecordedAnswers(location, settings, providers());
    const record = await runScenario(plan, { header, source, onEvent, pool, strict: settings.strict });

    const { status, problems, warnings } = record;
    journal({ type: 'end', index, problems, warnings });
    // With no reporter, nothing else would show them.
    for (const warning of invocation.journal ? [] : (warnings ?? []))
      process.stderr.write(`Warning, in ${oneLine(header.name)}:\n  ${warning}\n`);
    if (status === 'passed') return undefined;
    return errorAt(origin, formatScenarioFailure(record) + (place ? `\n\nFrom ${oneLine(place)}` : ''));
  }

  // A failure stands through the host's retries: running until it passes would hide what repeats are there to show.
  let failure: Error | undefined;
  return async (name) => {
    failure ??= await play(name);
    if (failure) throw failure;
  };
}

function headerOf(
  { plan: { spec, blueprint }, settings, title, origin, failing }: Declared,
  name: string,
  file: string,
): ScenarioHeader {
  return redact({
    name,
    title,
    variant: spec.variant,
    file,
    line: userPlace(origin, file)?.line,
    world: describeWorld(blueprint),
    request: spec.request,
    plannedRuns: settings.replay ? 1 : (spec.runs ?? settings.runs),
    minPassRate: spec.minPassRate ?? 1,
    expectedToFail: failing,
  });
}
