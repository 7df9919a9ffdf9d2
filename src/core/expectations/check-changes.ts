import type { Entry } from '../diff/entry';
import { isPlain } from '../../util/json/asymmetric-matcher';
import { copyJson } from '../../util/json/copy-json';
import { isList, isRecord } from '../../util/json/json';
import { formatPath, type Path } from '../../util/json/path';
import { print } from '../../util/json/print';
import { suggest } from '../../util/text/suggest';
import type { Evidence } from '../world/evidence';
import { ChangeCheck, type ChangeCheckOptions } from './change-check';
import { checkCreated, checkDeleted } from './check-members';
import { checkUpdatedWhere } from './check-updated-where';
import { checkBecomes, checkUpdate } from './check-values';
import { Collection } from './collection';
import type { Finding } from './finding';

const VERBS = ['created', 'updated', 'deleted', 'becomes'];

/** Compares a world's net changes with those expected. A mistake in `expected` is thrown. */
export function checkChanges(evidence: Evidence, expected: unknown, options: ChangeCheckOptions): Finding[] {
  const check = new ChangeCheck(evidence, options);
  const subject = `${options.place}: the expected value`;
  const spec = expected === undefined ? undefined : copyJson(expected, { subject, dialect: 'expected' });
  const names = evidence.collections;
  const stray = isPlain(spec) ? Object.keys(spec).find((name) => !names.includes(name)) : undefined;
  if (stray !== undefined) throw check.misuse([], `the state has no ${print(stray)}. ${suggest(stray, names)}`);
  checkPlace(check, spec, { key: '', before: evidence.start, after: evidence.end }, []);
  return check.findings;
}

function checkPlace(check: ChangeCheck, spec: unknown, place: Entry, path: Path): void {
  if (!isPlain(spec)) {
    const remedy = path.length === 0 ? '{ orders: { created: [...] } }' : `{ becomes: ${print(spec, 40)} }`;
    throw check.misuse(path, `${print(spec)} does not describe a change. Write, for example, ${remedy}.`);
  }
  const named = Object.keys(spec).filter((key) => spec[key] !== undefined || key === 'becomes');
  for (const key of Object.keys(spec).filter((name) => !named.includes(name))) {
    const problem = `${print(key)} is undefined, and so expects nothing. Give it a value, or leave it out.`;
    if (!check.options.only || (path.length > 0 && VERBS.includes(key))) throw check.misuse(path, problem);
    // `refunds: approved ? { … } : undefined` may be meant, and any change there still fails.
    check.warnOfUndefined(path, problem);
  }
  if (named.length === 0 && !check.options.only) {
    throw check.misuse(path, 'no change is named, so this would always hold. For no change, use toBeUnchanged().');
  }
  const verbs = path.length === 0 ? [] : named.filter((key) => isVerb(key, spec[key], place));
  if (verbs.includes('becomes')) {
    if (named.length > 1) throw check.misuse(path, '"becomes" gives the whole value, so nothing can stand beside it.');
    return checkBecomes(check, spec.becomes, place, path);
  }

  const collection = new Collection(check, place, path);
  for (const key of named.filter((name) => !verbs.includes(name))) {
    const child = collection.take(key);
    if (check.options.skipsIgnored && check.shape.ignoresChange({ kind: 'created', path: [...path, child.key, '*'] }))
      continue;
    const isUnknown = path.length > 0 && !exists(child);
    const unknown = () =>
      check.misuse(path, `there is no ${print(key)}. ${suggest(key, [...VERBS, ...collection.names()])}`);
    if (isUnknown && (check.options.negated || !isPlain(spec[key]))) throw unknown();
    const sizeBefore = check.size;
    checkPlace(check, spec[key], child, [...path, child.key]);
    // The agent may have failed to create the place. But what holds of a place that never existed checks nothing.
    if (isUnknown && check.size === sizeBefore) throw unknown();
  }
  if (verbs.includes('updated')) checkUpdated(check, spec.updated, collection, path);
  const comings = verbs.filter((verb) => verb === 'created' || verb === 'deleted');
  if (comings.length > 0) collection.splitReplacements(comings.length === 1);
  if (verbs.includes('created') && isList(place.before ?? place.after) && isBareRecord(spec.created)) {
    throw check.misuse(path, `"created" takes a list of records. Write [${print(spec.created, 40)}].`);
  }
  if (verbs.includes('created')) checkCreated(check, spec.created, collection.takeAll('before'), path);
  if (verbs.includes('deleted')) checkDeleted(check, spec.deleted, collection.takeAll('after'), path);
  collection.close();
}

/** A record's own fields, where an array's new records by id or position should be. */
function isBareRecord(created: unknown): boolean {
  return (
    isPlain(created) && Object.entries(created).some(([key, value]) => typeof value !== 'object' && !/^\d+$/.test(key))
  );
}

const exists = ({ before, after }: Entry) => before !== undefined || after !== undefined;

/** A state may have its own field named `created`. Then `{ created: { becomes: 1 } }` is about that field. */
function isVerb(key: string, value: unknown, { before, after }: Entry): boolean {
  const isField = [before, after].some((version) => isRecord(version) && Object.hasOwn(version, key));
  return VERBS.includes(key) && !(isField && isPlain(value) && VERBS.some((verb) => Object.hasOwn(value, verb)));
}

function checkUpdated(check: ChangeCheck, expected: unknown, collection: Collection, path: Path): void {
  if (!isPlain(expected) && !isList(expected)) {
    const forms = 'an object of changed fields by id, or a list of { where, to }';
    throw check.misuse(path, `"updated" must be ${forms}, not ${print(expected)}.`);
  }
  if (Object.keys(expected).length === 0) return check.unlisted(collection.takeAll(), path, 0);
  if (isList(expected)) return checkUpdatedWhere(check, expected, collection, path);
  for (const [id, fields] of Object.entries(expected)) {
    const entry = collection.take(id);
    const here = [...path, entry.key];
    if (entry.before !== undefined && entry.after !== undefined) {
      checkUpdate(check, fields, entry, here);
    } else if (exists(entry)) {
      const text = `~ ${formatPath(here)}  expected an update, but it was ${entry.after === undefined ? 'deleted' : 'created'}`;
      check.wrong(here, text, fields, entry.after);
    } else {
      if (id === 'where') throw check.misuse(path, `{ where, to } goes in a list. Write [${print(expected, 60)}].`);
      const advice = suggest(id, collection.names());
      if (check.options.negated) throw check.misuse(path, `there is no ${print(id)}. ${advice}`);
      const text = `~ ${formatPath(here)}  expected an update, but there is no such record`;
      check.missing(text, fields, undefined, advice);
    }
  }
}
