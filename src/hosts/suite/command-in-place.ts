import { join, relative, sep } from 'node:path';
import { JOBS_FILE, type CommandEvent, type CommandScenario } from '../../commands/frame';
import { historyOf } from '../../commands/history';
import { SUITE_COMMANDS } from '../../commands/suite-commands';
import { outputOf, readSettings } from '../../run/settings';
import { files, readJsonFile } from '../../util/json/json-file';
import type { Host, Task } from './host';

/** What a scenario's test does under a command such as `agent-scenarios audit`. The command gives the verdict. */
export async function commandInPlace(
  task: Task,
  given: Omit<CommandScenario, 'history' | 'sharedFolder' | 'rerunCommand'> & { index: number },
  { host, journal }: { host: Host; journal: (event: CommandEvent) => void },
): Promise<void> {
  const { rootDir, journal: sharedFolder = '' } = host.invocation;
  const { testPath, project } = given.where;
  const header = { ...given.header, project };
  const key = JSON.stringify([testPath, given.index, project ?? host.file.project]);
  const output = outputOf(readSettings(rootDir), rootDir);
  const history = () => historyOf(output, relative(rootDir, testPath).replaceAll(sep, '/'), header);
  const scenario = { ...given, header, sharedFolder, history, rerunCommand: (name: string) => host.rerunCommand(name) };
  const command = SUITE_COMMANDS[task];
  const jobsFile = join(sharedFolder, JOBS_FILE);

  journal({ type: 'command', key, stage: 'started' });
  if (files.existsSync(jobsFile)) {
    const job = (readJsonFile(jobsFile) as Record<string, unknown>)[key];
    if (job) await command.run?.(scenario, job, (event) => journal({ type: 'command', key, stage: 'sent', event }));
  } else {
    const { name, line, variant = project } = header;
    const place = { scenario: name, file: relative(process.cwd(), testPath), line, variant };
    const planned = { ...(await command.plan(scenario)), key, place, output };
    journal({ type: 'command', key, stage: 'planned', planned });
  }
  journal({ type: 'command', key, stage: 'ended' });
}
