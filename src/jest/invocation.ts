import { parseArgs } from 'node:util';
import { INVOCATION_VARIABLE } from '../realms';

export type Task = 'audit' | 'explore';

/** How Jest was started, which a worker cannot see for itself. */
export interface Invocation {
  rootDir: string;
  /** Where the reporter will write, if there is one. */
  reportFolder?: string;
  /** The folder that workers append their events to, while the reporter or a command is there to read them. */
  journal?: string;
  /** What scenarios do in place of their tests. */
  task?: Task;
  /** The arguments that say which config to use, for the commands that messages print. */
  jestArguments: string[];
}

function configArguments(): string[] {
  const text = { type: 'string' } as const;
  const options = { preset: text, config: { ...text, short: 'c' }, rootDir: text };
  const { values } = parseArgs({ args: process.argv.slice(2), options, strict: false });
  return Object.keys(options).flatMap((name) => (typeof values[name] === 'string' ? [`--${name}`, values[name]] : []));
}

export const invocationVariable = (invocation: Invocation) => ({ [INVOCATION_VARIABLE]: JSON.stringify(invocation) });

/** Workers that start from now on inherit it. */
export function announceInvocation(invocation: Omit<Invocation, 'jestArguments'>): void {
  Object.assign(process.env, invocationVariable({ ...invocation, jestArguments: configArguments() }));
}

export function readInvocation(): Invocation {
  const announced = process.env[INVOCATION_VARIABLE];
  return announced
    ? (JSON.parse(announced) as Invocation)
    : { rootDir: process.cwd(), jestArguments: configArguments() };
}
