import { types } from 'node:util';
import { Secrets } from '../../util/text/secrets';
import type { Blueprint } from './blueprint';

const texts = new WeakMap<object, string>();

/** All the words that a value spells out, those in its patterns and functions included. */
function textOf(value: unknown): string {
  if (typeof value !== 'object' || value === null || types.isRegExp(value)) return String(value);
  if (!texts.has(value)) {
    // First, in case it holds itself.
    texts.set(value, '');
    texts.set(value, Object.values(value).map(textOf).join('\n'));
  }
  return texts.get(value) ?? '';
}

/** Whether the test's own author wrote this value, so that it is test data whatever its field is called. A store's may be real. */
function isSuppliedBy({ start, stores, supplied = [] }: Blueprint, value: string): boolean {
  const state = Object.entries(start).flatMap(([name, part]) => (stores.has(name) ? [] : [part]));
  return [...supplied, ...state].some((part) => textOf(part).includes(value));
}

/** What redacts the outputs of this world's runs. */
export const secretsFor = (blueprint: Blueprint) => new Secrets((value) => isSuppliedBy(blueprint, value));
