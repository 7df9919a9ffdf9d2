import { notCertain } from './migration-files';
import { splitStatements, type Dialect, type Script } from './split-statements';

/** The tools that keep the way back in the same file: the line that begins a section, and the orders of sections that each allows. */
const MARKS = {
  dbmate: [/^--\s*migrate:(up|down)(\s|$)/, /^ud?$/],
  goose: [/^--\s*\+goose\s+(up|down)\s*$/i, /^ud?$/],
  'node-pg-migrate': [/^\s*--[\s-]*(up|down)\s+migration/i, /^(ud?|du)$/],
} as const;

/** A comment that another tool may take for the start of a way back, or for an order. */
const OTHER_MARK =
  /^\s*(--|#)\W*(((migrate|migration|goose)\W+)?(downs?|undo|rollback|revert)(\W+(migration|notransaction))?\W*$|create above|goose\s+envsub|atlas:(checkpoint|txtar|delimiter)|liquibase formatted|depends:)/i;

const LINES = /(?<=\n)/;

export const toolOf = ({ text }: Script) =>
  (Object.keys(MARKS) as (keyof typeof MARKS)[]).find((tool) =>
    text.split(LINES).some((line) => MARKS[tool][0].test(line)),
  );

/** What a migration runs on the way up. Other lines are left empty, so that an error has its own line's number. */
export function upSections(script: Script, dialect: Dialect): Script {
  const { name, text } = script;
  const [tool, lines] = [toolOf(script), text.split(LINES)];
  const hasSql = (from: number, to?: number) => splitStatements(lines.slice(from, to).join(''), dialect).length > 0;
  const refuse = (at: number, why: string) => notCertain(`the comment in line ${at + 1} of ${name} ${why}`);
  let order = '';
  const kept = lines.map((line, at) => {
    const direction = tool && MARKS[tool][0].exec(line)?.[1]?.[0]?.toLowerCase();
    if (direction && order === '' && hasSql(0, at)) throw refuse(at, 'begins a section, and there is SQL before it');
    order += direction ?? '';
    if (order.endsWith('d')) return '\n';
    if (!direction && OTHER_MARK.test(line) && hasSql(at + 1)) throw refuse(at, 'may be meant for a migration tool');
    return line;
  });
  if (tool && !MARKS[tool][1].test(order))
    throw notCertain(`${name} is not one section for the way up and one for the way back`);
  return { name, text: kept.join('') };
}
