import type { Entry } from '../diff/entry';
import { matchOneToOne } from '../diff/match-one-to-one';
import { matches } from '../diff/matches';
import { isPlain } from '../../util/json/asymmetric-matcher';
import { checkOptions, type OptionKind } from '../../util/json/check-options';
import { isRecord } from '../../util/json/json';
import { formatPath, type Path } from '../../util/json/path';
import { print } from '../../util/json/print';
import { suggest } from '../../util/text/suggest';
import type { ChangeCheck } from './change-check';
import { checkUpdate } from './check-values';
import type { Collection } from './collection';
import { fieldDifferences, formatDifference, nearest } from './field-differences';

interface Wanted {
  where: unknown;
  to: unknown;
}

const fieldsOf = (value: unknown) => (isPlain(value) ? Object.keys(value) : undefined);
const isFilled = (value: unknown) => fieldsOf(value)?.length !== 0;
const ENTRY: Record<keyof Wanted, OptionKind> = {
  where: ['at least one field of the record as it was, or expect.anything()', isFilled, ['match', 'from', 'id']],
  to: ['each changed field, or expect.anything()', isFilled, ['set', 'data', 'becomes']],
};

/** Matches the records that were updated with entries of the form `{ where, to }`, one to one. */
export function checkUpdatedWhere(check: ChangeCheck, list: readonly unknown[], collection: Collection, path: Path) {
  for (const [at, one] of list.entries()) checkOptions(check.at(path, `updated[${at}]`), one, ENTRY, ['where', 'to']);
  const wanted = list as Wanted[];
  const options = { partial: true, shape: check.shape };
  const placeOf = ({ key }: Entry) => [...path, key];
  const isChosen = ({ where }: Wanted, entry: Entry) => matches(where, entry.before, options, placeOf(entry));
  const differencesOf = ({ where }: Wanted, entry: Entry) =>
    fieldDifferences(where, entry.before, options, placeOf(entry));
  const faultsOf = ({ to }: Wanted, entry: Entry) => check.trial((own) => checkUpdate(own, to, entry, placeOf(entry)));
  const names = (entries: Entry[]) => entries.map((entry) => formatPath(placeOf(entry)));

  // A `where` that no agent could meet would pass under `.not`, and one with a misspelt field may match any record.
  const start = collection.atStart();
  const [hopeless] = matchOneToOne(wanted, start, isChosen).unmet;
  for (const one of wanted) {
    const refuse = (problem: string) => check.misuse(path, `"where" ${print(one.where)} ${problem}`);
    const has = (field: string) => start.some(({ before }) => isRecord(before) && Object.hasOwn(before, field));
    const stray = start.length > 0 ? fieldsOf(one.where)?.find((field) => !has(field)) : undefined;
    if (stray !== undefined) {
      const known = new Set(start.slice(0, 100).flatMap(({ before }) => fieldsOf(before) ?? []));
      throw refuse(`names ${print(stray)}, which no record has at the start. ${suggest(stray, [...known])}`);
    }
    if (one !== hopeless) continue;
    if (start.some((entry) => isChosen(one, entry)))
      throw refuse('matches only records that other entries need. Give each record one entry.');
    const near = nearest(start, (entry) => differencesOf(one, entry));
    const hint = near && `In ${names([near.candidate])[0]}, ${near.differences.map(formatDifference).join('; ')}.`;
    throw refuse(`matches no record as it was at the start. ${hint ?? 'There were none.'}`);
  }

  const updates = collection.updates();
  const fits = (one: Wanted, entry: Entry) => isChosen(one, entry) && faultsOf(one, entry) === 0;
  const { unmet, spare } = matchOneToOne(wanted, updates, fits);
  const left = new Set(spare);
  for (const one of unmet) {
    const [near] = [...left]
      .filter((entry) => isChosen(one, entry))
      .sort((entry, other) => faultsOf(one, entry) - faultsOf(one, other));
    if (near) {
      left.delete(near);
      checkUpdate(check, one.to, near, placeOf(near));
      continue;
    }
    const chosen = names(start.filter((entry) => isChosen(one, entry)));
    const text = `~ ${formatPath(path)}  no ${updates.some((entry) => isChosen(one, entry)) ? 'further ' : ''}record where ${print(one.where)} was updated to ${print(one.to)}`;
    const detail = `"where" matches ${chosen.slice(0, 5).join(', ')}${chosen.length > 5 ? ` and ${chosen.length - 5} more` : ''}`;
    check.missing(text, one.to, undefined, detail);
  }
  collection.remove(updates.filter((entry) => !left.has(entry)));
}
