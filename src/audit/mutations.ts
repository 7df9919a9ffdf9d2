import { isList, isRecord, type Json } from '../json/json';
import { formatPath, type Path } from '../json/path';
import { print } from '../json/print';
import type { CallRecord } from '../results/record';
import type { Move } from './drive';
import type { Vocabulary } from './vocabulary';

const MAX_ARGUMENTS_CHANGED = 30;

export interface Mutant {
  fault: string;
  moves: Move[];
  /** The position of a call that must write, or else the mutant is not what it says. */
  mustWrite?: number;
}

/** One kind of slip. Not every mutant of it is accepted by the tools, so there are several to try. */
export type Mutation = Mutant[];

interface Material {
  moves: readonly Move[];
  /** What each move did in the passing run. */
  calls: readonly CallRecord[];
  lastTurn: number;
  writingTools: readonly string[];
  vocabulary: Vocabulary;
}

export function listMutations({ moves, calls, lastTurn, writingTools, vocabulary }: Material): Mutation[] {
  const lastWrite = calls.findLastIndex(({ changes }) => changes.length > 0);
  const ofCalls = moves.slice(0, lastWrite + 1).flatMap((move, at): Mutation[] => {
    const call = `${move.name} ${print(move.args, 60)}`;
    const without = moves.toSpliced(at, 1);
    if (calls[at]?.changes.length === 0) return [[{ fault: `skips the earlier call ${call}`, moves: without }]];

    const withOther =
      (path: Path, value: Json) =>
      (other: Json): Mutant => ({
        fault: `calls ${move.name} with ${formatPath(path)} ${print(other, 40)} in place of ${print(value, 40)}`,
        moves: moves.with(at, { ...move, args: replaced(move.args, path, other) }),
        mustWrite: at,
      });
    const ofArguments = leavesOf(move.args, [])
      .slice(0, MAX_ARGUMENTS_CHANGED)
      .map(([path, value]) =>
        [...(vocabulary.otherIds(value) ?? []), ...vocabulary.otherValues(move.name, path, value)].map(
          withOther(path, value),
        ),
      );
    return [
      [{ fault: `never calls ${call}`, moves: without }],
      [{ fault: `calls ${call} twice`, moves: moves.toSpliced(at, 0, move) }],
      ...ofArguments,
    ];
  });

  const extraWrites = writingTools.map((name) =>
    vocabulary.argumentsFor(name).map((args) => ({
      fault: `also calls ${name} ${print(args, 80)}`,
      moves: [...moves, { name, args, turn: lastTurn }],
      mustWrite: moves.length,
    })),
  );
  return [...ofCalls, ...extraWrites];
}

function leavesOf(value: Json, path: Path): [Path, Json][] {
  if (isList(value)) return value.flatMap((item, position) => leavesOf(item, [...path, position]));
  return isRecord(value)
    ? Object.entries(value).flatMap(([key, field]) => leavesOf(field, [...path, key]))
    : [[path, value]];
}

function replaced(value: Json, [step, ...rest]: Path, leaf: Json): Json {
  if (step === undefined) return leaf;
  if (isList(value)) return value.map((item, position) => (position === step ? replaced(item, rest, leaf) : item));
  return Object.fromEntries(
    Object.entries(value ?? {}).map(([key, field]: [string, Json]) => [
      key,
      key === step ? replaced(field, rest, leaf) : field,
    ]),
  );
}
