import { parseArgs } from 'node:util';
import { INVOCATION_VARIABLE } from '../../util/realms';
import { announcedInvocation, type Invocation } from '../suite/host';

interface JestInvocation extends Invocation {
  /** The arguments that say which config to use, for the commands that messages print. */
  jestArguments: string[];
}

function configArguments(): string[] {
  const text = { type: 'string' } as const;
  const options = { preset: text, config: { ...text, short: 'c' }, rootDir: text };
  const { values } = parseArgs({ args: process.argv.slice(2), options, strict: false });
  return Object.keys(options).flatMap((name) => (typeof values[name] === 'string' ? [`--${name}`, values[name]] : []));
}

export const invocationVariable = (invocation: JestInvocation) => ({
  [INVOCATION_VARIABLE]: JSON.stringify(invocation),
});

/** Workers that start from now on inherit it. */
export function announceInvocation(invocation: Invocation): void {
  Object.assign(process.env, invocationVariable({ ...invocation, jestArguments: configArguments() }));
}

export function readInvocation(): JestInvocation {
  return (
    (announcedInvocation() as JestInvocation | undefined) ?? {
      rootDir: process.cwd(),
      jestArguments: configArguments(),
    }
  );
}
