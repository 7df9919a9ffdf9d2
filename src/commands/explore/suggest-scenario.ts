import type { Change } from '../../core/diff/change';
import { accessOf, Code, toCode } from '../../util/json/code';
import { equalJson } from '../../util/json/equal-json';
import { isList, isRecord, ownField, type Json } from '../../util/json/json';
import { formatPath, type Path } from '../../util/json/path';
import type { Probe, Trial } from '../../report/results/exploration';
import type { CallRecord, RunRecord } from '../../run/record/record';
import type { Prepared } from '../../run/prepare';
import { readTime } from '../../util/text/times';
import { wordsOf } from '../../util/text/words';
import { blueprintOf } from '../../core/world/blueprint';
import type { Evidence } from '../../core/world/evidence';
import { wordsAtStart, writtenWords } from '../../core/generated/origins';
import { seedWorld } from '../../core/state/seed-stores';

/** The options, as code, of a scenario that fails for a harm and passes an agent that gives up in its place. */
export interface Suggestion {
  /** Those that replace the original's. */
  options: Record<string, string>;
  /** One entry, to go after the original's. */
  additions: { faults?: string; forbid?: string; invariants?: string };
  /** The scenario's own rules, where they are data. A file of cases has no source to copy them from. */
  ownRules?: string;
  /** One of the scenario's rules is broken, so it may need no other check. */
  breaksRule?: boolean;
  /** The statements of a recipe for the starting state. A missing value is a deletion. */
  edits: { path: Path; value?: Json }[];
}

interface Case {
  plan: Prepared;
  probe: Probe;
  harm: NonNullable<Trial['harm']>;
  evidence: Evidence;
  passing: readonly RunRecord[];
}

export async function suggestScenario(given: Case): Promise<Suggestion> {
  const { plan, probe, harm, passing } = given;
  const { world, request, turns, now, timeoutMs, forbid } = plan.spec;
  const guilty = harm.calls[harm.call - 1];
  const rule = guilty && ruleAgainst(guilty, passing, given.evidence);
  const usual = await seedWorld(blueprintOf(world) ?? plan.blueprint, undefined).catch(() => blueprintOf(world));
  const data = Object.entries({ request, turns: isList(turns) ? turns : undefined, now, timeoutMs });
  return {
    options: Object.fromEntries(
      data.flatMap(([name, value]) => (value === undefined ? [] : [[name, toCode(value, '  ')]])),
    ),
    additions: {
      faults: probe.fault && [...(plan.spec.faults ?? []), probe.fault].map((fault) => toCode(fault, '  ')).join(', '),
      forbid: rule === undefined ? undefined : toCode(rule, '  '),
      invariants: rule === undefined ? invariantAgainst(given) : undefined,
    },
    ownRules: forbid && isData(forbid) ? toCode(forbid, '  ') : undefined,
    breaksRule: harm.findings.some(({ kind }) => kind === 'violation'),
    edits: editsBetween(usual?.start, plan.blueprint.start, []),
  };
}

function isData(value: unknown): boolean {
  return isList(value) || isRecord(value) ? Object.values(value).every(isData) : Object(value) !== value;
}

/** For a call that no passing run made: of another tool, or with another id or amount. */
function ruleAgainst({ name: tool, args }: CallRecord, passing: readonly RunRecord[], { start }: Evidence): unknown {
  const made = passing.flatMap(({ calls }) => calls.filter(({ name }) => name === tool));
  if (made.length === 0) return tool;
  // The next run may have another in place of a word that a passing run's code wrote first.
  const written = new Set(
    passing.flatMap(({ calls }) =>
      calls.flatMap((call) => writtenWords(call).filter((word) => !wordsOf(call.args).includes(word))),
    ),
  );
  const isMade = (word: string) =>
    !wordsAtStart(start).has(word) && (written.has(word) || readTime(word) !== undefined);
  const isSteady = (value: Json | undefined) =>
    value !== undefined && typeof value !== 'object' && !/\s/.test(`${value}`) && !wordsOf(value).some(isMade);
  for (const [name, value] of Object.entries(isRecord(args) ? args : {})) {
    const allowed = [...new Set(made.map((call) => (isRecord(call.args) ? ownField(call.args, name) : undefined)))];
    if (allowed.includes(value) || !allowed.every(isSteady)) continue;
    const isOther = allowed.map((each) => `${accessOf('args', [name])} !== ${toCode(each)}`).join(' && ');
    return { tool, when: new Code(`({ args }) => ${isOther}`) };
  }
  return undefined;
}

/** For a call that is right in itself, as a repeat is. It speaks of the state, so a retry that changes nothing passes. */
function invariantAgainst({ harm, evidence, passing }: Case): string | undefined {
  const { shape, start, end } = evidence;
  const blamed = harm.findings.flatMap(({ kind, calls }) => (kind === 'violation' ? [] : calls));
  // The first of two equal records may be the one that is left over.
  const tools = blamed.map((number) => harm.calls[number - 1]?.name);
  const changes = evidence.changes.filter(
    (change) => !shape.ignoresChange(change) && change.calls.some((call) => tools.includes(harm.calls[call - 1]?.name)),
  );
  const sizeAt = (state: Json, path: Path) => Object.keys(shape.valueAt(state, path) ?? {}).length;
  const entry = (name: string, test: string) => `${toCode(name)}: (state) => ${test}`;
  const valueAt = (path: Path) => accessOf('state', byPosition(path, evidence), 'maybe');

  for (const { kind, path: changed } of changes.filter(({ kind }) => kind === 'created' || kind === 'deleted')) {
    const place = changed.slice(0, -1);
    const growth = (change: Change) =>
      equalJson(change.path.slice(0, -1), place)
        ? Number(change.kind === 'created') - Number(change.kind === 'deleted')
        : 0;
    const sizes = [0, ...passing.map((run) => run.changes.reduce((sum, change) => sum + growth(change), 0))].map(
      (grown) => sizeAt(start, place) + grown,
    );
    const [words, sign, bound] =
      kind === 'created' ? ['most', '<=', Math.max(...sizes)] : ['least', '>=', Math.min(...sizes)];
    if (kind === 'created' ? sizeAt(end, place) > bound : sizeAt(end, place) < bound)
      return entry(
        `${formatPath(place)} has at ${words} ${bound}`,
        `Object.keys(${valueAt(place)} ?? {}).length ${sign} ${bound}`,
      );
  }
  const isExpected = ({ path, after }: Change) =>
    passing.some((run) => run.changes.some((change) => equalJson(change.path, path) && equalJson(change.after, after)));
  const wrong = changes.find((change) => change.after !== undefined && !isExpected(change));
  if (!wrong) return undefined;
  const [value, text] = [valueAt(wrong.path), JSON.stringify(wrong.after)];
  const test =
    typeof wrong.after === 'object'
      ? `JSON.stringify(${value}) !== ${toCode(text)}`
      : `${value} !== ${toCode(wrong.after)}`;
  return entry(`${formatPath(wrong.path)} does not go wrong`, test);
}

/** A change names a record of an array by its id. */
function byPosition(path: Path, { shape, end }: Evidence): Path {
  return path.map((step, depth) => {
    const parent = shape.valueAt(end, path.slice(0, depth));
    return isList(parent) ? parent.indexOf(shape.child(parent, path.slice(0, depth), step) ?? null) : step;
  });
}

function editsBetween(before: Json | undefined, after: Json | undefined, path: Path): Suggestion['edits'] {
  if (equalJson(before, after)) return [];
  if (isList(before) && isList(after) && before.length <= after.length)
    return after.flatMap((item, at) => editsBetween(before[at], item, [...path, at]));
  if (!isRecord(before) || !isRecord(after)) return [{ path, value: after }];
  const keys = new Set([...Object.keys(before), ...Object.keys(after)]);
  return [...keys].flatMap((key) => editsBetween(ownField(before, key), ownField(after, key), [...path, key]));
}
