import { checkOptions, kinds } from '../../util/json/check-options';
import { isList, isRecord, setField } from '../../util/json/json';
import { print } from '../../util/json/print';
import { CHECK_COLUMNS, expectationsOf, problemAt, problemIn, renamed } from './case';
import type { Case, Checks, Place, Problem, Source } from './case';

/** The options of a spec that are data, and a case's own keys. */
export const CASE_KEYS = [
  'notes',
  'name',
  'request',
  'turns',
  'user',
  'state',
  'now',
  'expect',
  'forbid',
  'faults',
  'budget',
  'script',
  'runs',
  'minPassRate',
  'concurrent',
  'timeoutMs',
  'maxCalls',
  'idleOk',
  'acknowledge',
];
const isText = (value: unknown): value is string => typeof value === 'string' && value.trim() !== '';
const CASE_OPTIONS = {
  ...Object.fromEntries(CASE_KEYS.map((key) => [key, kinds.anything])),
  name: ['a string that is not blank', isText] as const,
};

/** An entry of a YAML or JSON document, with its keys renamed as `columns` says. */
export function toCase(entry: unknown, source: Source, where: Place): Case {
  const problem = (text: string) => problemAt(source.file, where.line, text);
  if (!isRecord(entry))
    throw problem(`a scenario has keys such as name, request and expect, but this is ${print(entry)}.`);
  const options: Record<string, unknown> = {};
  const checks: Checks = {};
  for (const [key, value] of Object.entries(entry)) {
    const target = renamed(source, key);
    const check = CHECK_COLUMNS.find((column) => column === target);
    const name = target ?? key;
    if (name === 'notes') continue;
    if (check) checks[check] = [...(checks[check] ?? []), ...cellsOf(key, value, problem)];
    else if (Object.hasOwn(options, name))
      throw problem(`two keys stand for "${name}". Remove one, or rename it to "notes".`);
    else setField(options, name, value);
  }
  try {
    checkOptions('', options, CASE_OPTIONS);
  } catch (error) {
    throw problemIn(source.file, where, error);
  }
  const { name = options.request, ...spec } = options;
  if (!isText(name)) throw problem('the case has no "name", and no "request" to take as one. Add either.');
  if (Object.keys(checks).length === 0) return { name: name.trim(), ...where, spec };
  if (spec.expect !== undefined)
    throw problem(`the case has "expect", and a key that is renamed to "${Object.keys(checks)[0]}". Keep one of them.`);
  const { expect, rowTools } = expectationsOf(checks, problem);
  return { name: name.trim(), ...where, spec: { ...spec, expect }, rowTools };
}

function cellsOf(key: string, value: unknown, problem: Problem): string[] {
  const cells = isList(value) ? value : value === null ? [] : [value];
  if (cells.every((cell) => typeof cell === 'string')) return [...cells];
  throw problem(`${print(key)} must be a text or a list of texts, not ${print(value)}.`);
}
