import { parseArgs } from 'node:util';

const VARIABLE = 'AGENT_SCENARIOS_INVOCATION';

/** How Jest was started, which a worker cannot see for itself. */
interface Invocation {
  rootDir: string;
  /** Where the reporter will write, if there is one. */
  reportFolder?: string;
  /** The arguments that say which config to use, for the commands that messages print. */
  jestArguments: string[];
}

function configArguments(): string[] {
  const text = { type: 'string' } as const;
  const options = { preset: text, config: { ...text, short: 'c' }, rootDir: text };
  const { values } = parseArgs({ args: process.argv.slice(2), options, strict: false });
  return Object.keys(options).flatMap((name) => (typeof values[name] === 'string' ? [`--${name}`, values[name]] : []));
}

export function announceInvocation(rootDir: string, reportFolder: string | undefined): void {
  process.env[VARIABLE] = JSON.stringify({
    rootDir,
    reportFolder,
    jestArguments: configArguments(),
  } satisfies Invocation);
}

export function readInvocation(): Invocation {
  const announced = process.env[VARIABLE];
  return announced
    ? (JSON.parse(announced) as Invocation)
    : { rootDir: process.cwd(), jestArguments: configArguments() };
}
