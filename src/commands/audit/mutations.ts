import type { Json } from '../../util/json/json';
import { leavesOf, valueAt, withLeaf } from '../../util/json/leaves';
import { formatPath, type Path } from '../../util/json/path';
import { print } from '../../util/json/print';
import type { CallRecord, RunRecord } from '../../run/record/record';
import type { Prepared } from '../../run/prepare';
import type { ToolTable } from '../../core/tools/compile-tools';
import { isObserved, movesOf } from './drive';
import type { Move } from './played-model';
import type { History } from '../history';
import { isReworded } from '../write-checks/wording';
import { Vocabulary } from './vocabulary';

const MAX_ARGUMENTS_CHANGED = 30;

export interface Mutant {
  description: string;
  moves: Move[];
  /** The position of a call that must write, or else the mutant is not what it says. */
  mustWrite?: number;
}

/** A kind of mistake. The tools do not accept every mutant that makes it, so there are several to try. */
export interface Mutation {
  mutants: Mutant[];
  /** The tool, if the mutation is an extra call of it. */
  adds?: string;
  /** Only the app can call that tool, and no run has. Each try costs a run of the whole app. */
  isCostly?: boolean;
}

/** The mistakes that an agent could make in a passing run. `calls` tell what each of its moves did. */
export function listMutations(
  plan: Prepared,
  run: RunRecord,
  { calls, tools }: { calls: readonly CallRecord[]; tools: ToolTable },
  { callsInWorld, passing }: History,
): Mutation[] {
  const moves = movesOf(run, plan);
  const known = [...calls.filter(({ status }) => status === 'ok'), ...callsInWorld];
  const vocabulary = new Vocabulary({ ...plan.blueprint, tools }, known);
  const turn = Math.max(0, run.conversation.filter(({ role }) => role === 'user').length - 1);

  const extraWrites = [...tools.values()].flatMap(({ name, readOnly }) => {
    const seen = callsInWorld.filter((call) => call.name === name);
    // Nothing says which of an app's own tools only read, except that they have been seen to.
    const onlyReads = seen.length > 0 && seen.every(({ changes }) => changes.length === 0);
    if (isObserved(plan, name) ? onlyReads : readOnly) return [];
    const isCostly = isObserved(plan, name) && seen.length === 0;
    const tried = vocabulary.argumentsFor(name).slice(0, isCostly ? 2 : undefined);
    const mutants = tried.map((args) => {
      const added = [...vocabulary.readsBefore(name, args), { name, args }];
      return {
        description: `also calls ${name} ${print(args, 80)}`,
        moves: [...moves, ...added.map((call) => ({ name: call.name, args: call.args, turn }))],
        mustWrite: moves.length + added.length - 1,
      };
    });
    return { adds: name, isCostly, mutants };
  });
  /** Where right runs word an argument each in their own way, another wording is no mistake. */
  function isFreeText(tool: string, path: Path, own: Json): boolean {
    const texts = passing
      .map((each) => each.calls.filter(({ name }) => name === tool).map(({ args }) => valueAt(args, path)))
      .map((values) => (values.includes(own) ? own : values.at(-1)));
    return (
      texts.every((text) => typeof text === 'string') && new Set(texts).size > 1 && isReworded(texts, passing, tools)
    );
  }
  return [...alteredCalls(moves, calls, vocabulary, isFreeText).map((mutants) => ({ mutants })), ...extraWrites];
}

/** For each move up to the last write, the mutants of each mistake in it. */
function alteredCalls(
  moves: readonly Move[],
  calls: readonly CallRecord[],
  vocabulary: Vocabulary,
  isFreeText: (tool: string, path: Path, own: Json) => boolean,
): Mutant[][] {
  const lastWrite = calls.slice(0, moves.length).findLastIndex(({ changes }) => changes.length > 0);
  return moves.slice(0, lastWrite + 1).flatMap((move, at): Mutant[][] => {
    const call = `${move.name} ${print(move.args, 80)}`;
    const without = moves.toSpliced(at, 1);
    if (calls[at]?.changes.length === 0) return [[{ description: `skips the earlier call ${call}`, moves: without }]];

    const ofArguments = leavesOf(move.args, [])
      .slice(0, MAX_ARGUMENTS_CHANGED)
      .filter(([path, value]) => !isFreeText(move.name, path, value))
      .map(([path, value]) => {
        const others = new Set([...vocabulary.otherIds(value), ...vocabulary.otherValues(move.name, path, value)]);
        return [...others].flatMap((other) => withOtherValue(moves, at, path, value, other));
      });
    return [
      [{ description: `leaves out ${call}`, moves: without }],
      [{ description: `calls ${call} twice`, moves: moves.toSpliced(at, 0, move) }],
      ...ofArguments,
    ];
  });
}

/** In one call, and then in all that share the value: a rule that ties two calls passes an agent that is wrong in both. */
function withOtherValue(moves: readonly Move[], at: number, path: Path, value: Json, other: Json): Mutant[] {
  const swap = `${formatPath(path)} ${print(other, 40)} in place of ${print(value, 40)}`;
  const sharing = moves.filter(({ args }) =>
    leavesOf(args, []).some(([place, leaf]) => leaf === value && formatPath(place) === formatPath(path)),
  );
  const mutantOf = (chosen: readonly Move[]): Mutant => ({
    description: `calls ${[...new Set(chosen.map(({ name }) => name))].join(' and ')} with ${swap}`,
    moves: moves.map((move) => (chosen.includes(move) ? { ...move, args: withLeaf(move.args, path, other) } : move)),
    mustWrite: at,
  });
  return [mutantOf(moves.slice(at, at + 1)), ...(sharing.length > 1 ? [mutantOf(sharing)] : [])];
}
