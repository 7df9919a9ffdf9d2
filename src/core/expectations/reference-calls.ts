import { matchOneToOne } from '../diff/match-one-to-one';
import { checkOptions, kinds, type OptionKind } from '../../util/json/check-options';
import { equalJson } from '../../util/json/equal-json';
import { isRecord, ownField, type JsonObject } from '../../util/json/json';
import { print } from '../../util/json/print';
import { count } from '../../util/text/count';
import { oneLine } from '../../util/text/one-line';
import { nextTurn } from '../../util/text/real-timers';
import { UsageError } from '../../util/text/usage-error';
import { runsRealCode, type Blueprint } from '../world/blueprint';
import { openStores } from '../world/current-world';
import { Engine } from '../world/engine';
import type { Evidence } from '../world/evidence';
import type { Call } from '../world/types';
import { fieldDifferences, formatDifference, type FieldDifference } from './field-differences';

// Each missed write is compared with each attempt, and no reader gets further than this.
const MAX_COMPARED = 20;

const ARGUMENTS: OptionKind = ['data, since only a script takes a function', (value) => typeof value !== 'function'];

/** The reference calls of `endsLike`, once made. They are one way to reach the right end state. */
export interface Reference {
  state: JsonObject;
  evidence: Evidence;
  writes: Call[];
  /** Printed with a run that missed the end state. */
  note?: string;
}

/** Makes the calls on a world of their own, which has no rules: they show an end state, not a way to behave. */
export async function playReference(
  place: string,
  blueprint: Blueprint,
  calls: readonly unknown[],
): Promise<Reference> {
  const engine = new Engine({ ...blueprint, rules: [], invariants: [], faults: [], isInvented: true });
  const mistakes: string[] = [];
  const errors: unknown[] = [];
  engine.scope.on('failure', ({ failure }) => {
    if (failure.kind === 'setup-mistake') mistakes.push(failure.message);
    if (failure.kind === 'refused') mistakes.push(`${failure.message}\nOr use expect.changes, which makes no calls.`);
  });
  try {
    await openStores(engine);
    await makeCalls(place, engine, calls);
    // As in a run, a tool may write just after it has answered.
    if (runsRealCode(blueprint)) await nextTurn().then(() => engine.settle());
  } catch (error) {
    errors.push(error);
  }
  engine.close('the reference calls had ended');
  await engine.released;
  // First, since a call that was refused something has failed for that reason.
  if (mistakes.length > 0) throw new UsageError(`${place}: ${mistakes[0]}`);
  if (errors.length > 0) throw errors[0];
  const { evidence } = engine;
  const writes = comparableCalls(blueprint, evidence).filter((call) => call.changes.length > 0);
  return { state: evidence.end, evidence, writes };
}

/** An SDK gives its own tool the arguments with their defaults, which a reference call may have left out. */
export const comparableCalls = ({ tools }: Blueprint, { calls }: Evidence): Call[] =>
  calls.map(({ record, valid }) => (valid && tools.get(record.name)?.own ? { ...record, args: valid.asJson } : record));

async function makeCalls(place: string, engine: Engine, calls: readonly unknown[]): Promise<void> {
  for (const [index, call] of calls.entries()) {
    checkOptions(`${place}[${index}]`, call, { name: kinds.text, args: ARGUMENTS }, ['name']);
    const { name, args } = call as { name: string; args?: unknown };
    const { record } = await engine.submit(name, args);
    if (record.status !== 'ok') {
      throw new UsageError(
        `${place}[${index}]: the reference call ${oneLine(name)} ${print(record.args)} did not succeed. ` +
          `Correct it or the starting state. Its error: ${engine.secrets.redact(record).error}`,
      );
    }
  }
}

interface NearMiss {
  write: Call;
  call: Call;
  differences: FieldDifference[];
}

/** Lists each reference write that a failed run did not make, with the run's call that came nearest to it. */
export function missedReferenceCalls({ writes, note }: Reference, calls: readonly Call[]): string[] {
  const { unmet, spare } = matchOneToOne(writes, calls, makesTheWrite);
  const explained = unmet.slice(0, MAX_COMPARED);
  const nearMisses = pairNearest(explained, spare);
  const notes = explained.map((write) => {
    const nearMiss = nearMisses.find((pair) => pair.write === write);
    return nearMiss ? formatNearMiss(nearMiss) : `Reference call never made: ${write.name} ${print(write.args, 90)}`;
  });
  const rest = unmet.length - explained.length;
  if (rest > 0) notes.push(`… and ${count(rest, 'more reference call')}`);
  return note === undefined ? notes : [...notes, note];
}

export function makesTheWrite(write: Call, call: Call): boolean {
  if (call.name !== write.name || call.changes.length === 0) return false;
  const effectOf = ({ changes }: Call) => changes.map(({ kind, path, after = null }) => [kind, path, after]);
  return equalJson(write.args, call.args) || equalJson(effectOf(write), effectOf(call));
}

/** The best pairs are made first: a call that wrote before one that did not, then fewer differences, then the later. */
function pairNearest(writes: readonly Call[], calls: readonly Call[]): NearMiss[] {
  const candidates = writes.flatMap((write) =>
    calls
      .filter((call) => isAttemptAt(write, call))
      .slice(-MAX_COMPARED)
      .map((call) => ({
        write,
        call,
        differences: equalJson(write.args, call.args) ? [] : fieldDifferences(write.args, call.args, {}),
      })),
  );
  const wrote = ({ call }: NearMiss) => Number(call.changes.length > 0);
  candidates.sort(
    (one, other) =>
      wrote(other) - wrote(one) ||
      one.differences.length - other.differences.length ||
      other.call.number - one.call.number,
  );
  const pairs: NearMiss[] = [];
  for (const candidate of candidates) {
    if (!pairs.some(({ write, call }) => write === candidate.write || call === candidate.call)) pairs.push(candidate);
  }
  return pairs;
}

/** A call with no argument in common is about something else. */
export function isAttemptAt({ name, args: wanted }: Call, { name: called, args: sent }: Call): boolean {
  if (called !== name || !isRecord(wanted) || !isRecord(sent)) return false;
  const fields = Object.entries(wanted);
  return fields.length === 0 || fields.some(([field, value]) => equalJson(value, ownField(sent, field)));
}

function formatNearMiss({ call, differences }: NearMiss): string {
  const subject = `Call ${call.number}, ${call.name},`;
  const answer = call.error ?? call.result;
  const inVain = `changed nothing${answer === undefined ? '' : ` (${print(answer, 70)})`}`;
  if (differences.length === 0) return `${subject} equals the reference call, but ${inVain}`;
  // A wrong choice such as the cabin is the cause of the many differences inside a list, so it comes before them.
  const lines = differences.toSorted((one, other) => one.path.length - other.path.length).map(formatDifference);
  const shown = lines.length > 6 ? [...lines.slice(0, 5), `… and ${lines.length - 5} more`] : lines;
  const heading = `${subject} ${call.changes.length > 0 ? '' : `${inVain} and `}differs from the reference call:`;
  return [heading, ...shown].join('\n  ');
}
