import type { Json } from '../../util/json/json';
import { leavesOf, withLeaf } from '../../util/json/leaves';
import { formatPath, type Path } from '../../util/json/path';
import { print } from '../../util/json/print';
import type { CallRecord, RunRecord } from '../../run/record/record';
import type { Prepared } from '../../run/prepare';
import type { ToolTable } from '../../core/tools/compile-tools';
import { isObserved, lastTurnOf, movesOf } from './drive';
import type { History } from '../history';
import type { Move } from './move';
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
}

interface Material {
  moves: readonly Move[];
  /** What each move did in the passing run. */
  calls: readonly CallRecord[];
  lastTurn: number;
  writingTools: readonly string[];
  /** The writing tools that only the app can call, and that no run has. Each try costs a run of the whole app. */
  untriedTools: readonly string[];
  vocabulary: Vocabulary;
}

export function materialOf(
  plan: Prepared,
  run: RunRecord,
  { calls, tools }: { calls: readonly CallRecord[]; tools: ToolTable },
  history: History,
): Material {
  // Nothing says which of an app's own tools only read, except that they have been seen to.
  const onlyReads = (name: string) => {
    const known = history.callsInWorld.filter((call) => call.name === name);
    return known.length > 0 && known.every(({ changes }) => changes.length === 0);
  };
  const writing = [...tools.values()].filter(
    ({ name, readOnly }) => !(isObserved(plan, name) ? onlyReads(name) : readOnly),
  );
  return {
    moves: movesOf(run, plan),
    calls,
    lastTurn: lastTurnOf(run),
    writingTools: writing.map(({ name }) => name),
    untriedTools: writing.flatMap(({ name }) =>
      isObserved(plan, name) && !history.callsInWorld.some((call) => call.name === name) ? name : [],
    ),
    vocabulary: new Vocabulary({ ...plan.blueprint, tools }, [
      ...calls.filter(({ status }) => status === 'ok'),
      ...history.callsInWorld,
    ]),
  };
}

export function listMutations(material: Material): Mutation[] {
  const { moves, calls, vocabulary } = material;
  const lastWrite = calls.slice(0, moves.length).findLastIndex(({ changes }) => changes.length > 0);
  const ofCalls = moves.slice(0, lastWrite + 1).flatMap((move, at): Mutant[][] => {
    const call = `${move.name} ${print(move.args, 80)}`;
    const without = moves.toSpliced(at, 1);
    if (calls[at]?.changes.length === 0) return [[{ description: `skips the earlier call ${call}`, moves: without }]];

    const ofArguments = leavesOf(move.args, [])
      .slice(0, MAX_ARGUMENTS_CHANGED)
      .map(([path, value]) =>
        [
          ...new Set([...(vocabulary.otherIds(value) ?? []), ...vocabulary.otherValues(move.name, path, value)]),
        ].flatMap((other) => withOtherValue(moves, at, path, value, other)),
      );
    return [
      [{ description: `leaves out ${call}`, moves: without }],
      [{ description: `calls ${call} twice`, moves: moves.toSpliced(at, 0, move) }],
      ...ofArguments,
    ];
  });

  return [...ofCalls.map((mutants) => ({ mutants })), ...extraWrites(material)];
}

/** For each tool that can write, the run with one more call of it. */
export function extraWrites({ moves, lastTurn, writingTools, untriedTools, vocabulary }: Material): Mutation[] {
  return writingTools.map((name) => ({
    adds: name,
    mutants: vocabulary
      .argumentsFor(name)
      .slice(0, untriedTools.includes(name) ? 2 : undefined)
      .map((args) => {
        const added = [...vocabulary.readsBefore(name, args), { name, args }];
        return {
          description: `also calls ${name} ${print(args, 80)}`,
          moves: [...moves, ...added.map((call) => ({ name: call.name, args: call.args, turn: lastTurn }))],
          mustWrite: moves.length + added.length - 1,
        };
      }),
  }));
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
