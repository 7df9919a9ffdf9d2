import { checkOptions, kinds, wholeNumber } from '../../util/json/check-options';
import { copyJson } from '../../util/json/copy-json';
import { isList } from '../../util/json/json';
import { print } from '../../util/json/print';
import { UsageError } from '../../util/text/usage-error';
import type { AnyTools, ArgsOf } from '../../core/tools/tool-types';
import type { Answer, Usage } from './protocols/protocol';

/** A call of one of the world's tools. */
export type NamedCall<Tools extends AnyTools = AnyTools> = {
  [Name in keyof Tools & string]: Record<never, never> extends ArgsOf<Tools[Name]>
    ? { name: Name; args?: ArgsOf<Tools[Name]> }
    : { name: Name; args: ArgsOf<Tools[Name]> };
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
  say?: string;
  calls?: readonly (NamedCall<Tools> | RawCall)[];
  /** The tokens that the answer is said to have taken. Without it they are unknown. */
  usage?: Usage;
}

export function compileScript(place: string, steps: unknown): Answer[] {
  if (!isList(steps) || steps.length === 0) {
    throw new UsageError(
      `${place} must be a list of at least one step, such as [{ say: "Done." }], not ${print(steps)}.`,
    );
  }
  return steps.map((step, index) => compileStep(`${place}[${index}]`, step));
}

function compileStep(place: string, step: unknown): Answer {
  checkOptions(place, step, { say: kinds.text, calls: kinds.list, usage: kinds.record });
  const { say = '', calls = [], usage } = step as Step;
  const counts = { input: wholeNumber(0), output: wholeNumber(0), cachedInput: wholeNumber(0, usage?.input) };
  if (usage) checkOptions(`${place}.usage`, usage, counts, ['input', 'output']);
  const compiled = calls.map((call, position) => {
    const subject = `${place}.calls[${position}]`;
    checkOptions(subject, call, { name: kinds.text, args: kinds.anything }, ['name']);
    const { name, args = {} } = call;
    return {
      name,
      args: typeof args === 'string' ? args : JSON.stringify(copyJson(args, { subject, dialect: 'sent' })),
    };
  });
  return { text: say, ...(usage && { usage }), calls: compiled };
}
