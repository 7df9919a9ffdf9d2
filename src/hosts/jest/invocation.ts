import { INVOCATION_VARIABLE } from '../../util/realms';
import { announcedInvocation, type Invocation } from '../suite/host';
import { configArguments } from '../suite/rerun';

interface JestInvocation extends Invocation {
  /** The arguments that say which config to use, for the commands that messages print. */
  jestArguments: string[];
}

const jestArguments = () => configArguments({ preset: {}, config: { short: 'c' }, rootDir: {} });

export const invocationVariable = (invocation: JestInvocation) => ({
  [INVOCATION_VARIABLE]: JSON.stringify(invocation),
});

/** Workers that start from now on inherit it. */
export function announceInvocation(invocation: Invocation): void {
  Object.assign(process.env, invocationVariable({ ...invocation, jestArguments: jestArguments() }));
}

export function readInvocation(): JestInvocation {
  const announced = announcedInvocation() as JestInvocation | undefined;
  return announced ?? { rootDir: process.cwd(), jestArguments: jestArguments() };
}
