import { tmpdir } from 'node:os';
import { join, relative } from 'node:path';
import { isRunning, jestProcessId } from '../../text/processes';

// The real one, in a test file that mocks `fs`.
const files = process.getBuiltinModule('node:fs');

const WRAP = "Wrap the Jest config in withAgentScenarios() from 'agent-scenarios/config'";

interface Setting {
  testPath: string;
  hasEnvironment: boolean;
  /** There is none without the reporter. */
  journalFolder: string | undefined;
}

/** Says which part of the preset a scenario is running without, unless some worker has said so already. */
export function noticeMissingParts({ testPath, hasEnvironment, journalFolder }: Setting): void {
  if ((hasEnvironment && journalFolder) || !isFirst(journalFolder)) return;
  const missing = [...(hasEnvironment ? [] : ['environment']), ...(journalFolder ? [] : ['reporter'])];
  const lines = [`agent-scenarios is running without its ${missing.join(' and its ')}. Verdicts are not affected.`];
  if (!hasEnvironment) {
    lines.push(
      `  Environment: in ${relative(process.cwd(), testPath)}, a rule broken outside a scenario fails the file instead of the test,`,
      "    and Jest's maxConcurrency limits concurrent scenarios.",
      `    ${WRAP}, and drop any --env, @jest-environment or testRunner.`,
      "    An environment written in TypeScript or as an ES module exports withScenarioRecording(ItsClass), from 'agent-scenarios/environment'.",
    );
  }
  if (!journalFolder) {
    lines.push(
      '  Reporter: there is no summary, and no report is written.',
      `    ${WRAP},`,
      "    or add 'agent-scenarios/reporter' to the top-level reporters, or to --reporters.",
    );
  }
  process.stderr.write(`\n${lines.join('\n')}\n\n`);
}

/** Workers share nothing but the disk, where only one of them can create a file. */
function isFirst(journalFolder: string | undefined): boolean {
  try {
    files.writeFileSync(journalFolder ? join(journalFolder, 'notice') : markOfThisJest(), '', { flag: 'wx' });
    return true;
  } catch (error) {
    return (error as NodeJS.ErrnoException).code !== 'EEXIST';
  }
}

/** Named after Jest's main process. With no reporter to clear up, each invocation removes the marks of ended ones. */
function markOfThisJest(): string {
  const folder = join(tmpdir(), `agent-scenarios-notices-${process.getuid?.() ?? 'user'}`);
  files.mkdirSync(folder, { recursive: true });
  for (const pid of files.readdirSync(folder)) {
    if (!isRunning(Number(pid))) files.rmSync(join(folder, pid), { force: true });
  }
  return join(folder, String(jestProcessId()));
}
