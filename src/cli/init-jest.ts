import { existsSync } from 'node:fs';
import { ESM_FLAG, esmVariables, inEsmMode } from '../hosts/jest/esm-mode';
import { shellWord } from '../util/text/shell';
import { configAdvice, isConnected, OWN_TESTS, takesPreset } from './init-advice';
import { isOurs, readProject } from './init-jest-project';
import { choosePlace, isBrowser } from './init-place';
import { requireLoading, tell, tellPlace, type InitRequest, type Placed } from './init-runner';
import { FIRST_SCENARIO, firstScenario, writeScenario } from './init-scenario';

/** Writes the scenario and advises on Jest's config. */
export async function initJest(request: InitRequest): Promise<Placed> {
  const { app, configArguments } = request;
  const project = readProject(request);
  const { file, config } = choosePlace(project);
  const existed = existsSync(file);
  if (!existed) writeScenario(file, firstScenario(file, app, isBrowser(config)));
  tellPlace(file, existed);

  const connected = isConnected(project, config);
  const connecting = ['--preset=agent-scenarios', ...(project.besideRunner ? [`--testMatch=${OWN_TESTS}`] : [])];
  if (app.hasEsmFlag) process.env.NODE_OPTIONS = esmVariables().NODE_OPTIONS;
  let loaded;
  try {
    // A config that has yet to be wrapped cannot be tried.
    if (connected || takesPreset(project))
      loaded = await requireLoading(file, [...configArguments, ...(connected ? [] : connecting), '--runTestsByPath']);
  } catch (error) {
    if (!connected || !config.transform.some(([, transformer]) => isOurs(transformer)))
      tell(configAdvice(project, config));
    throw error;
  }
  if (loaded && !existed && app.sdks.length > 0) tell(`It loads, and so does ${app.sdks.join(', and ')}.`);
  tell(connected ? 'The Jest config needs no change.' : configAdvice(project, config));

  const args = [FIRST_SCENARIO, ...configArguments];
  const flag = app.hasEsmFlag ? `NODE_OPTIONS=${ESM_FLAG} ` : '';
  const command = loaded?.inEsmMode ? inEsmMode(args) : `${flag}npx jest ${args.map(shellWord).join(' ')}`;
  return { file, command, isTest: (other) => project.configs.some((each) => project.isTestFile(each, other)) };
}
