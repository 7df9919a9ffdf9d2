import { hasGates, unjudgedGates } from '../../report/results/gates';
import { settingsIfValid } from '../../run/settings';
import { files } from '../../util/json/json-file';
import { runnerProcessId } from '../../util/text/processes';
import { isFirstTo } from '../suite/shared-folder';
import { readInvocation } from './invocation';
import { isFiltered, type Filters } from './reporter/filters';

const WHY =
  "since Jest is running without its reporter. Add --reporters=agent-scenarios/reporter, or wrap the Jest config in withAgentScenarios() from 'agent-scenarios/config'.";

/** Only the reporter can judge a gate. Without the reporter, this gives the error that fails a test file in its place. */
export function gatesWithoutReporter(
  config: Filters & { rootDir: string; shard?: object },
  hasScenario: boolean,
): Error[] {
  const { journal, task } = readInvocation();
  const settings = journal || task ? undefined : settingsIfValid(config.rootDir);
  if (!settings || !hasGates(settings) || settings.replay) return [];
  const commandLine = jestCommandLine();
  if (config.shard || commandLine.some((word) => /^--shard\b/.test(word))) return [];
  // A suite that has lost all of its scenarios must not pass, but one failed file is enough for that.
  if (!hasScenario && (isFiltered(config, commandLine) || !isFirstTo('fail the gates'))) return [];
  const message = unjudgedGates(settings, WHY);
  return [Object.assign(new Error(message), { stack: message })];
}

/** Jest does not give a worker its arguments. Only Linux says what they were. */
function jestCommandLine(): string[] {
  const file = `/proc/${runnerProcessId()}/cmdline`;
  return files.existsSync(file) ? files.readFileSync(file, 'utf8').split('\0') : process.argv;
}
