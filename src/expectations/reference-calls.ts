import { matchOneToOne } from '../diff/match-one-to-one';
import { checkOptions, kinds } from '../json/check-options';
import { equalJson } from '../json/equal-json';
import type { JsonObject } from '../json/json';
import { print } from '../json/print';
import { oneLine } from '../text/one-line';
import { UsageError } from '../text/usage-error';
import type { Blueprint } from '../world/blueprint';
import { Engine } from '../world/engine';
import type { Call } from '../world/types';
import { fieldDifferences, formatDifference, nearest } from './field-differences';

/** One way to reach the right end state. */
export interface Reference {
  state: JsonObject;
  writes: Call[];
}

/** Makes the calls on a world of their own, which has no rules: they show an end state, not a way to behave. */
export async function playReference(
  place: string,
  blueprint: Blueprint,
  calls: readonly unknown[],
): Promise<Reference> {
  const engine = new Engine({ ...blueprint, rules: [], invariants: [] });
  for (const [index, call] of calls.entries()) {
    checkOptions(`${place}[${index}]`, call, { name: kinds.text, args: kinds.anything }, ['name']);
    const { name, args } = call as { name: string; args?: unknown };
    const { record } = await engine.submit(name, args);
    if (record.status !== 'ok') {
      throw new UsageError(
        `${place}[${index}]: the reference call ${oneLine(name)} ${print(record.args)} did not succeed. ` +
          `Correct it or the starting state. Its error: ${record.error}`,
      );
    }
  }
  return { state: engine.state, writes: engine.calls.filter((call) => call.changes.length > 0) };
}

/** For a run that missed the end state: each reference write that it did not make, and the nearest that it came. */
export function missedReferenceCalls({ writes }: Reference, calls: readonly Call[]): string[] {
  const sameEffect = (one: Call, other: Call) =>
    equalJson(one.args, other.args) ||
    print(
      one.changes.map(({ path, after }) => [path, after]),
      5000,
    ) ===
      print(
        other.changes.map(({ path, after }) => [path, after]),
        5000,
      );
  const partners = matchOneToOne(
    writes,
    calls,
    (write, call) => call.name === write.name && call.changes.length > 0 && sameEffect(write, call),
  );
  const spare = calls.filter((_, index) => !partners.includes(index));

  return writes
    .filter((_, index) => partners[index] === undefined)
    .map((write) => {
      const attempts = spare.filter((call) => call.name === write.name && sharesAnArgument(call, write));
      const wrote = attempts.filter((call) => call.changes.length > 0);
      const near = nearest(wrote.length > 0 ? wrote : attempts, (call) =>
        equalJson(write.args, call.args) ? [] : fieldDifferences(write.args, call.args, {}),
      );
      if (!near) return `Reference call never made: ${write.name} ${print(write.args, 140)}`;
      const { candidate, differences } = near;
      spare.splice(spare.indexOf(candidate), 1);
      const effect =
        candidate.changes.length > 0 ? '' : ` changed nothing (${print(candidate.error ?? candidate.result, 90)}) and`;
      const lines = differences.slice(0, 3).map((difference) => `\n  ${formatDifference(difference)}`);
      const more = differences.length > 3 ? `\n  … and ${differences.length - 3} more` : '';
      const how =
        differences.length > 0
          ? `differs from the reference call:${lines.join('')}${more}`
          : 'equals the reference call';
      return `Call ${candidate.number}, ${write.name},${effect} ${how}`;
    });
}

function sharesAnArgument(call: Call, reference: Call): boolean {
  const sent = Object(call.args) as JsonObject;
  return Object.entries(reference.args as JsonObject).some(([name, value]) => equalJson(value, sent[name]));
}
