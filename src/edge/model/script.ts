import { types } from 'node:util';
import { checkOptions, kinds, wholeNumber, type OptionKind } from '../../util/json/check-options';
import { copyJson } from '../../util/json/copy-json';
import { isList, isRecord } from '../../util/json/json';
import { print } from '../../util/json/print';
import { messageOf } from '../../util/text/message-of';
import { UsageError } from '../../util/text/usage-error';
import type { AnyTools, ArgsOf } from '../../core/tools/tool-types';
import type { Answer, Usage } from './protocols/protocol';

/** A call of one of the world's tools. */
export type NamedCall<Tools extends AnyTools = AnyTools> = {
  [Name in keyof Tools & string]: Record<never, never> extends ArgsOf<Tools[Name]>
    ? { name: Name; args?: ArgsOf<Tools[Name]> }
    : { name: Name; args: ArgsOf<Tools[Name]> };
}[keyof Tools & string];

// eslint-disable-next-line @typescript-eslint/no-explicit-any -- only the script's author knows which call gave which result
type Results = readonly any[];

/** A call whose arguments are made from the results of the run's earlier calls, such as a new record's id. */
type LaterCall<Tools extends AnyTools> = {
  [Name in keyof Tools & string]: { name: Name; args: (run: { results: Results }) => ArgsOf<Tools[Name]> };
}[keyof Tools & string];

/** With its arguments as raw text, a call can be anything that a model might get wrong. */
export type RawCall = { name: string; args: string };

/**
 * An answer of a stand-in model. A scenario's `script` is a list of these.
 *
 * @example
 * const script: Step[] = [{ calls: [{ name: 'refund', args: { id: 1 } }] }, { say: 'Refunded.' }];
 */
export interface Step<Tools extends AnyTools = AnyTools> {
  /** The step answers every request in which a message has this text, and no other. Steps without it go in order. */
  when?: string | RegExp;
  say?: string;
  calls?: readonly (NamedCall<Tools> | LaterCall<Tools> | RawCall)[];
  /** The tokens that the answer is said to have taken. Without it they are unknown. */
  usage?: Usage;
}

export interface CompiledStep extends Omit<Answer, 'calls'>, Pick<Step, 'when'> {
  calls: { name: string; args: string | ((results: Results) => string) }[];
}

const WHEN: OptionKind = [
  'a text that is not blank, or a RegExp',
  (value) => (typeof value === 'string' ? value.trim() !== '' : types.isRegExp(value)),
];

export function compileScript(place: string, steps: unknown): CompiledStep[] {
  if (!isList(steps) || steps.length === 0) {
    throw new UsageError(
      `${place} must be a list of at least one step, such as [{ say: "Done." }], not ${print(steps)}.`,
    );
  }
  return steps.map((step, index) => compileStep(`${place}[${index}]`, step));
}

function compileStep(place: string, step: unknown): CompiledStep {
  checkOptions(place, step, { when: WHEN, say: kinds.text, calls: kinds.list, usage: kinds.record });
  const { when, say = '', calls = [], usage } = step as Step;
  const counts = { input: wholeNumber(0), output: wholeNumber(0), cachedInput: wholeNumber(0, usage?.input) };
  if (usage) checkOptions(`${place}.usage`, usage, counts, ['input', 'output']);
  const compiled = calls.map((call, position) => {
    const subject = `${place}.calls[${position}]`;
    checkOptions(subject, call, { name: kinds.text, args: kinds.anything }, ['name']);
    const { name, args = {} } = call as { name: string; args?: unknown };
    if (typeof args !== 'function') return { name, args: asText(subject, args) };
    return { name, args: (results: Results) => madeBy(subject, args as (run: object) => unknown, results) };
  });
  return { text: say, ...(usage && { usage }), calls: compiled, ...(when && { when }) };
}

const asText = (subject: string, args: unknown) =>
  typeof args === 'string' ? args : JSON.stringify(copyJson(args, { subject, dialect: 'sent' }));

function madeBy(subject: string, make: (run: object) => unknown, results: Results): string {
  const mistake = (problem: string) =>
    new UsageError(`The function in ${subject}.args ${problem}\nIts results were ${print(results, 400)}`);
  let args: unknown;
  try {
    args = make({ results });
  } catch (error) {
    throw mistake(`threw: ${messageOf(error)}`);
  }
  if (!isRecord(args) && typeof args !== 'string')
    throw mistake(`returned ${print(args)}. Return the arguments, as in ({ results }) => ({ id: results[0].id }).`);
  const text = asText(subject, args);
  // A misspelt field would be left out, and a call that is refused for that passes a check that nothing changed.
  JSON.stringify(args, (key, value: unknown) => {
    if (value === undefined) throw mistake(`gave undefined for ${print(key)}. Correct it, or leave it out.`);
    return value;
  });
  return text;
}
