import type { ScenarioRecord } from '../../run/record/record';
import { groupBy } from '../../util/json/group-by';

interface Member {
  scenario: ScenarioRecord;
  variant: string;
  /** The scenario's file, and its project unless that is the variant. */
  scope: string;
  /** The titles of its `describe` blocks, each with a space after it. */
  blocks: string;
}

/** The variants that share a scenario, and a row for each such scenario. A cell is absent where a variant did not run it. */
export function tabulateVariants(scenarios: readonly ScenarioRecord[]) {
  const rows = pairVariants(scenarios);
  const variants = [...new Set(rows.flat().map(({ variant }) => variant))];
  const cellsOf = (row: Member[]) => variants.map((name) => row.find(({ variant }) => variant === name)?.scenario);
  return { variants, rows: rows.map((row) => ({ title: nameOf(row), cells: cellsOf(row) })) };
}

/** Pairs scenarios by file and full name. A row has two variants or more, and Jest projects count as variants. */
function pairVariants(scenarios: readonly ScenarioRecord[]): Member[][] {
  const members = scenarios.flatMap(memberOf);
  const byName = rowsBy(members, ({ blocks }) => blocks);

  // `describe.each(models)` gives each variant blocks of its own, so that no full name is shared.
  const ownBlocks = groupsOf(members, ({ scope, blocks }) => [scope, blocks])
    .filter((group) => !spansVariants(group))
    .flat();
  const byMaskedName = rowsBy(ownBlocks, ({ blocks, variant }) => blocks.split(variant));
  const unpaired = new Set(ownBlocks);
  for (const member of byMaskedName.flat()) unpaired.delete(member);
  // The blocks' titles may be labels that are not the variant's text. Then only order is left, and only if none is missing.
  const byOrder = groupsOf(members, ({ scope, scenario }) => [scope, scenario.title, scenario.line])
    .filter((group) => group.every((member) => unpaired.has(member)))
    .filter((group) => new Set(groupsOf(group, ({ variant }) => variant).map(({ length }) => length)).size === 1)
    .flatMap(inOrder);

  const places = new Map(members.map((member, place) => [member, place]));
  const placeOf = (row: Member[]) => Math.min(...row.map((member) => places.get(member) ?? 0));
  return [...byName, ...byMaskedName, ...byOrder].sort((one, other) => placeOf(one) - placeOf(other));
}

function memberOf(scenario: ScenarioRecord): Member[] {
  const { name, title, file, project, variant } = scenario;
  const column = variant ?? project;
  if (column === undefined) return [];
  const ending = variant === undefined ? title : `${title} [${variant}]`;
  const blocks = name.endsWith(ending) ? name.slice(0, -ending.length) : '';
  return [{ scenario, variant: column, scope: JSON.stringify([file, variant === undefined || project]), blocks }];
}

function rowsBy(members: readonly Member[], blocksOf: (member: Member) => unknown): Member[][] {
  return groupsOf(members, (member) => [member.scope, blocksOf(member), member.scenario.title])
    .flatMap((group) => {
      const hasNamesakes = new Set(group.map(({ variant }) => variant)).size < group.length;
      return hasNamesakes ? groupsOf(group, ({ scenario }) => scenario.line) : [group];
    })
    .flatMap(inOrder);
}

/** The first of each variant together, then the second, and so on. */
function inOrder(members: readonly Member[]): Member[][] {
  const rows: Member[][] = [];
  for (const own of groupsOf(members, ({ variant }) => variant)) {
    own.forEach((member, rank) => (rows[rank] ??= []).push(member));
  }
  return rows.filter(spansVariants);
}

const spansVariants = (members: readonly Member[]) => members.some(({ variant }) => variant !== members[0]?.variant);

/** Without the words that name one variant. */
function nameOf(row: readonly Member[]): string {
  const [first = [], ...others] = row.map(({ blocks }) => blocks.split(' ').filter(Boolean));
  const shared = first.filter((word) => others.every((words) => words.includes(word)));
  return [...shared, row[0]?.scenario.title].join(' ');
}

const groupsOf = (members: readonly Member[], keyOf: (member: Member) => unknown) => [
  ...groupBy(members, (member) => JSON.stringify([keyOf(member)])).values(),
];
