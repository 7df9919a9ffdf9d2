import { relative } from 'node:path';
import { files } from '../../../util/json/json-file';
import { isFirstTo } from '../../suite/shared-folder';
import { environmentLink } from '../link';

const WRAP = "Wrap the Jest config in withAgentScenarios() from 'agent-scenarios/config'";

/** Says which part of the preset a scenario is running without, unless some worker has said so already. Without the reporter there is no journal. */
export function noticeMissingParts(testPath: string, journalFolder: string | undefined): void {
  const hasEnvironment = environmentLink() !== undefined;
  if ((hasEnvironment && journalFolder) || !isFirstTo('notice', journalFolder)) return;
  const missing = [...(hasEnvironment ? [] : ['environment']), ...(journalFolder ? [] : ['reporter'])];
  const lines = [`agent-scenarios is running without its ${missing.join(' and its ')}. Scenarios are still checked.`];
  if (!hasEnvironment) {
    lines.push(
      `  Environment: in ${relative(process.cwd(), testPath)}, a rule broken outside a scenario fails the file instead of the test,`,
      "    Jest's maxConcurrency limits concurrent scenarios, and a run is less closed. Work that the file began as it loaded",
      '    is not watched, nor, unless agent-scenarios/setup is loaded, an app that is imported before agent-scenarios.',
      ...environmentRemedy(testPath).map((line) => `    ${line}`),
    );
  }
  if (!journalFolder) {
    lines.push(
      '  Reporter: there is no summary, no report is written, and any gate fails.',
      `    ${WRAP},`,
      "    or add 'agent-scenarios/reporter' to the top-level reporters, or to --reporters.",
    );
  }
  process.stderr.write(`\n${lines.join('\n')}\n\n`);
}

/** To drop such a docblock would put the file back in the config's environment, which may be jsdom. */
const environmentRemedy = (testPath: string) =>
  /^[\s/*]*@jest-environment\s+(jest-environment-)?node\b/m.test(files.readFileSync(testPath, 'utf8'))
    ? [
        'In its docblock, write "@jest-environment agent-scenarios/environment". That is the Node environment, extended.',
      ]
    : [
        `${WRAP}, and drop any --env or testRunner.`,
        'An environment that a docblock names, or that is written in TypeScript or as an ES module,',
        "exports withScenarioRecording(ItsClass), from 'agent-scenarios/environment'.",
      ];
