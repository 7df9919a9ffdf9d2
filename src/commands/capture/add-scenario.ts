import { quote } from '../../util/json/code';
import { print } from '../../util/json/print';
import { messageOf } from '../../util/text/message-of';
import { oneLine } from '../../util/text/one-line';
import { UsageError } from '../../util/text/usage-error';
import { readDeclaration } from '../declaration';
import type { Located } from '../frame';
import { TestSource } from '../test-source';

export interface Planned {
  title: string;
  expectFrom: string | undefined;
  /** The names of the options to copy, if new scenarios can be modelled on this one. */
  copied: string[] | undefined;
}

/** The scenario whose world and agent the new ones get. */
export function chooseTemplate(scenarios: readonly (Planned & Located)[]): Planned & Located {
  const paths = [...new Set(scenarios.map(({ place }) => place.file))];
  if (paths.length > 1)
    throw new UsageError(`capture takes one test file, and these match: ${oneLine(paths.join(', '), 500)}`);
  const source = new TestSource(paths[0] ?? '');
  const found = scenarios.findLast(({ copied, title, place }) => copied && source.declarationOf(title, place.line));
  if (found) return found;
  throw new UsageError(
    `capture needs a scenario in ${oneLine(source.path)} to take the world and the agent from. Add one with a literal title, an "agent", and a world that has a "server". Its expect may be 'draft'.`,
  );
}

/** Returns why the scenario could not be added, with its code. The file is read anew, since its author may be editing it. */
export function addScenario(
  { title, place, copied = [], expectFrom }: Planned & Located,
  name: string,
  options: string,
): string | undefined {
  let code = `scenario(${quote(name)}, {\n${options}\n})`;
  try {
    const source = new TestSource(place.file);
    const call = source.declarationOf(title, place.line);
    if (!call) throw new UsageError(`${print(title)} is no longer in the file.`);
    const { callee, spreads, options: own } = readDeclaration(call);
    const spread =
      spreads.length === 1 && /^\.\.\.[\w$.]+$/.test(`${spreads[0]}`)
        ? spreads[0]?.slice(3)
        : `{ ${spreads.join(', ')} }`;
    const lines = copied.map((option) =>
      own.get(option) === option ? option : `${option}: ${own.get(option) ?? `${spread}.${option}`}`,
    );
    code = `${callee}(${quote(name)}, {\n${lines.map((each) => `  ${each},\n`).join('')}${options}\n})`;
    source.append(call, code);
    source.save(expectFrom);
    return undefined;
  } catch (error) {
    return `${messageOf(error)} Paste this:\n${code};`;
  }
}
