import { OUTSIDE } from '../../core/diff/change';
import type { Plan } from '../../run/plan';
import type { Played } from '../../run/run-once';
import { toCode } from '../../util/json/code';
import { groupBy } from '../../util/json/group-by';
import { oneLine } from '../../util/text/one-line';

/** A table or a collection that a draft's runs have changed, with the tools that did. `null` stands for the app, outside any call. */
export interface ChangedPlace {
  path: string[];
  writers: (string | null)[];
}

export function placesChangedBy(runs: readonly Played[], { blueprint }: Plan): ChangedPlace[] {
  const writes = runs.flatMap(({ record: { changes, calls }, evidence: { shape } }) =>
    changes
      .filter((change) => !shape.ignoresChange(change))
      .map(({ path, calls: numbers }) => ({
        path: path.slice(0, blueprint.stores.has(`${path[0]}`) ? 2 : 1).map(String),
        writers: numbers.map((number) => (number === OUTSIDE ? null : (calls[number - 1]?.name ?? null))),
      })),
  );
  return [...groupBy(writes, ({ path }) => path.join('/')).values()].map((own) => ({
    path: own[0]?.path ?? [],
    writers: [...new Set(own.flatMap(({ writers }) => writers))],
  }));
}

/** For the drafts of one world. A place that all of them change through one tool is more likely their subject than bookkeeping. */
export function suggestIgnore(drafts: readonly (readonly ChangedPlace[])[]): string | undefined {
  const paths = [...groupBy(drafts.flat(), ({ path }) => path.join('/')).values()].flatMap((own) => {
    const isByApp = own.some(({ writers }) => writers.includes(null));
    const sharesTool = own[0]?.writers.some((tool) => own.every(({ writers }) => writers.includes(tool)));
    const path = own[0]?.path ?? [];
    if (own.length < drafts.length || !(isByApp || (drafts.length > 2 && !sharesTool))) return [];
    return [path.some((step) => step.includes('.')) ? path : path.join('.')];
  });
  if (paths.length === 0) return undefined;
  return (
    `Every draft changes the same ${paths.length > 1 ? 'places' : 'place'}. If that is only the app's bookkeeping, add this to the world:\n` +
    `  ignore: ${oneLine(toCode(paths).replace(/\s*\n\s*/g, ' '), 1000)}\n` +
    "Then take it out of the written checks, or put 'draft' back and write them again, which asks no model."
  );
}
