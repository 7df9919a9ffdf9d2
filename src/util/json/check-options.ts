import { grouped } from '../text/count';
import { suggest } from '../text/suggest';
import { UsageError } from '../text/usage-error';
import { isList, isRecord, ownField } from './json';
import { print } from './print';

/** What an option must be, in words and as a test, and what other tools call it. Those names are only suggested from. */
export type OptionKind = readonly [
  description: string,
  accepts: (value: unknown) => boolean,
  synonyms?: readonly string[],
];

export const alsoCalled = ([description, accepts]: OptionKind, ...synonyms: string[]): OptionKind => [
  description,
  accepts,
  synonyms,
];

const isText = (value: unknown) => typeof value === 'string';

export const kinds = {
  anything: ['anything', () => true],
  text: ['a string', isText],
  flag: ['true or false', (value) => typeof value === 'boolean'],
  callback: ['a function', (value) => typeof value === 'function'],
  record: ['a plain object', isRecord],
  list: ['an array', isList],
  texts: ['a list of strings', (value) => isList(value) && value.every(isText)],
  names: [
    'a name, or a list of at least one name',
    (value) => isText(value) || (isList(value) && value.length > 0 && value.every(isText)),
  ],
} satisfies Record<string, OptionKind>;

export function wholeNumber(least: number, most?: number): OptionKind {
  return [
    most === undefined ? `a whole number, ${least} or more` : `a whole number from ${least} to ${grouped(most)}`,
    (value) => typeof value === 'number' && Number.isInteger(value) && value >= least && value <= (most ?? Infinity),
  ];
}

/** Refuses unknown options and values of the wrong kind, since an option that is ignored checks nothing. */
export function checkOptions(
  place: string,
  options: unknown,
  known: Record<string, OptionKind>,
  required: readonly string[] = [],
): void {
  const at = place && `${place}: `;
  if (!isRecord(options)) throw new UsageError(`${at}expected an object of options, but got ${print(options)}.`);
  for (const [name, value] of Object.entries(options)) {
    const kind = ownField(known, name);
    if (!kind) throw new UsageError(`${at}unknown option ${print(name)}. ${suggestOption(name, known)}`, name);
    if (value !== undefined && !kind[1](value)) {
      throw new UsageError(`${at}"${name}" must be ${kind[0]}, but it is ${print(value)}.`);
    }
  }
  const missing = required.find((name) => options[name] === undefined);
  if (missing) throw new UsageError(`${at}"${missing}" is missing. Set it to ${known[missing]?.[0]}.`);
}

function suggestOption(name: string, known: Record<string, OptionKind>): string {
  const names = Object.keys(known);
  return suggest(names.find((each) => known[each]?.[2]?.includes(name)) ?? name, names);
}
