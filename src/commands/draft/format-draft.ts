import { quote, toCode } from '../../util/json/code';
import { oneLine } from '../../util/text/one-line';

export interface Draft {
  name: string;
  /** The user's. */
  turns: readonly string[];
  options: object;
  /** Comments above and below it, a line each. A `false` is left out. */
  above: readonly (string | false)[];
  below?: readonly string[];
}

/** A scenario for a person to paste and edit. */
export function formatDraft({ name, turns: [request, ...turns], options, above, below = [] }: Draft): string {
  const comments = (lines: readonly string[]) => lines.map((line) => `// ${oneLine(line, Infinity)}`.trimEnd());
  const fields = Object.entries({ request, turns: turns.length > 0 ? turns : undefined, ...options }).flatMap(
    ([option, value]) => (value === undefined ? [] : `  ${option}: ${toCode(value, '  ')},`),
  );
  const code = [`scenario(${quote(name)}, {`, '  world,', '  agent,', ...fields, '});'];
  return [...comments(above.filter((line) => line !== false)), ...code, ...comments(below)].join('\n');
}
