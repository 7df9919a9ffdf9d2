import { isDeepStrictEqual } from 'node:util';
import fc from 'fast-check';
import { applyPatches } from 'immer';
import type { Change } from '../../src/core/diff/change';
import { diffValues } from '../../src/core/diff/diff-values';
import { Shape } from '../../src/core/diff/shape';
import '../expectations/matchers';
import { edited, type Edit, type Loose } from '../world/worlds';

const settings = { seed: 7, numRuns: 300 };
const clone = (value: unknown): Loose => JSON.parse(JSON.stringify(value));
const equal = (one: unknown, other: unknown) => isDeepStrictEqual(clone(one), clone(other));

/** Few distinct values, so that repeats and near misses are common. */
function states(keys: string[]) {
  const key = fc.constantFrom(...keys);
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 3 },
      fc.constantFrom(0, 1, '1', 'x', null),
      fc.array(tie('value'), { maxLength: 4 }),
      fc.array(fc.dictionary(key, tie('value'), { minKeys: 1, maxKeys: 3 }), { maxLength: 4 }),
      fc.dictionary(key, tie('value'), { maxKeys: 3 }),
    ),
  }));
  const table = fc.array(fc.record({ [keys[0]!]: fc.constantFrom('p', 'q', 'r', 1), b: value }), { maxLength: 4 });
  const step = fc.record({ place: fc.nat(), source: fc.nat(), verb: fc.nat(7), at: fc.nat(4), key, value });
  const calls = fc.array(fc.array(step, { minLength: 1, maxLength: 4 }), { maxLength: 3 });
  return fc.tuple(
    fc.record({ a: value, b: table }).map(clone),
    calls.map((all) => all.map(toEdit)),
  );
}

const containers = (value: Loose): Loose[] =>
  typeof value === 'object' && value !== null ? [value, ...Object.values(value).flatMap(containers)] : [];

function toEdit(steps: Loose[]): Edit {
  const edit: Edit = (state) => {
    for (const { place, source, verb, at, key, value } of steps) {
      const all = containers(state);
      const target = all[place % all.length];
      let item = clone(value);
      const from = all[source % all.length];
      const [fromKey] = Object.keys(from);
      // Moves a part of the draft, bare or inside a new object, unless that would make a cycle.
      if (verb >= 6 && fromKey !== undefined && !containers(from[fromKey]).includes(target)) {
        item = verb === 6 ? from[fromKey] : { b: from[fromKey] };
        if (Array.isArray(from)) from.shift();
        else delete from[fromKey];
      }
      if (!Array.isArray(target)) {
        if (verb === 0) delete target[key];
        else target[key] = item;
      } else if (verb === 0) target.splice(at, 1);
      else if (verb === 1) target.reverse();
      else target.splice(at, verb === 2 ? 1 : 0, item);
    }
  };
  return Object.assign(edit, { [fc.toStringMethod]: () => JSON.stringify(steps) });
}

const withIds = states(['id', 'a', 'b', '']);
const check = (input: typeof withIds, holds: (world: Loose, start: Loose, edits: Edit[]) => void) =>
  fc.assert(
    fc.asyncProperty(input, async ([start, edits]) => holds(await edited(start, edits), start, edits)),
    settings,
  );

test('a tool leaves what the same code would leave in plain data', () =>
  check(withIds, (world, start, edits) => {
    const plain = clone(start);
    edits.forEach((edit) => edit(plain));
    expect(world.state).toEqual(plain);
  }));

test('the patches rebuild the state', () =>
  check(withIds, (world, start) => {
    const rebuilt = world.calls.reduce((state: Loose, call: Loose) => applyPatches(state, call.patches), clone(start));
    expect(rebuilt).toEqual(world.state);
  }));

test('there is no change if and only if the states are equal, and each change has a call', () =>
  check(withIds, (world, start) => {
    expect(world.changes.length === 0).toBe(equal(start, world.state));
    expect(world.changes.filter((change: Change) => change.calls.length === 0)).toEqual([]);
  }));

function applyChanges(value: Loose, changes: Change[], depth = 0): Loose {
  const whole = changes.find(({ path, kind }) => path.length === depth && kind !== 'reordered');
  if (whole) return whole.after;
  if (changes.length === 0) return value;
  const added = changes.filter(({ kind, path }) => kind === 'created' && path.length === depth + 1);
  const inside = (key: unknown) => changes.filter((change) => change.path[depth] === key && !added.includes(change));
  if (!Array.isArray(value)) {
    const kept = Object.keys(value).map((key) => [key, applyChanges(value[key], inside(key), depth + 1)]);
    return Object.fromEntries([...kept, ...added.map(({ path, after }) => [path[depth], after])]);
  }
  const items = value.map((item, at) => applyChanges(item, inside(item?.id ?? at), depth + 1));
  const result = items.filter((item) => item !== undefined);
  for (const { path, after } of added)
    result.splice(typeof path[depth] === 'number' ? path[depth] : Infinity, 0, after);
  return result;
}

test('the net changes turn the start into the end, by position', () =>
  check(states(['a', 'b', '']), (world, start) => {
    expect(applyChanges(start, world.changes)).toEqual(world.state);
  }));

const row = fc.record(
  { id: fc.constantFrom('p', 'q', 'r', 's'), m: fc.nat(1), n: fc.nat(1) },
  { requiredKeys: ['id'] },
);
const table = fc.uniqueArray(row, { selector: ({ id }) => id }).map(clone);
const byId = (rows: Loose[]) => Object.fromEntries(rows.map((record) => [record.id, record]));

test('the net changes turn the start into the end, by id', () =>
  fc.assert(
    fc.asyncProperty(table, table, async (before, after) => {
      const world = await edited({ rows: before }, (state) => (state.rows = after));
      expect(byId(applyChanges({ rows: before }, world.changes).rows)).toEqual(byId(after));
    }),
    settings,
  ));

test('toHaveChangedOnly holds with every change named, and never with one left out', () =>
  fc.assert(
    fc.asyncProperty(table, table, fc.boolean(), async (before, after, asMap) => {
      const [old, now] = [byId(before), byId(after)];
      const world = await edited({ rows: asMap ? old : before }, (state) => (state.rows = asMap ? now : after));
      const facts = Object.keys({ ...old, ...now }).flatMap((id): ((spec: Loose) => unknown)[] => {
        if (!old[id]) return [(spec) => (spec.created ??= []).push({ id })];
        if (!now[id]) return [(spec) => (spec.deleted ??= []).push(id)];
        const fields = ['m', 'n'].filter((field) => old[id][field] !== now[id][field]);
        return fields.map((field) => (spec) => (((spec.updated ??= {})[id] ??= {})[field] = now[id][field]));
      });
      const naming = (some: typeof facts) => ({ rows: some.reduce((spec, add) => (add(spec), spec), {}) });
      expect(world).toHaveChangedOnly(naming(facts));
      for (const at of facts.keys()) {
        expect(() => expect(world).toHaveChangedOnly(naming(facts.toSpliced(at, 1)))).toThrow('unexpected change');
      }
    }),
    settings,
  ));

test('toBeUnchanged and toEndLike pass over sorted records and nothing else', () =>
  check(withIds, (world, start) => {
    const same = world.changes.every((change: Change) => change.kind === 'reordered');
    (same ? expect(world) : expect(world).not).toBeUnchanged();
    (same ? expect(world) : expect(world).not).toEndLike(start);
    expect(world).toEndLike(clone(world.state));
  }));

test('the changes in a wide table are those that a scan of unrelated copies finds, in the same order', () => {
  const rows = Object.fromEntries(Array.from({ length: 101 }, (_, at) => [at % 2 ? `k${at}` : at, { n: 0 }]));
  const key = fc.constantFrom('0', '8', 'k1', 'k7', 'k9', '1', 'new', 'newer', 'constructor');
  const write = fc.tuple(key, fc.constantFrom('delete', 'replace', 'edit', 'copy the table'), fc.nat(1));
  const scan = (before: Loose, after: Loose) => diffValues(clone(before), clone(after), [], new Shape());
  const unblamed = (changes: Change[]) => changes.map(({ calls: _, ...difference }) => difference);
  return fc.assert(
    fc.asyncProperty(fc.array(fc.array(write, { maxLength: 4 }), { maxLength: 4 }), async (calls) => {
      const edits = calls.map((writes): Edit => (state) => {
        for (const [id, verb, n] of writes) {
          if (verb === 'delete') delete state.rows[id];
          else if (verb === 'copy the table') state.rows = { ...state.rows, [id]: n ? { n } : undefined };
          else if (verb === 'edit' && state.rows[id]) state.rows[id].n = n;
          else state.rows[id] = { n };
        }
      });
      const world = await edited({ rows }, edits);
      expect(unblamed(world.changes)).toEqual(scan({ rows }, world.state));
      let state = { rows };
      for (const call of world.calls) {
        const next = applyPatches(state, call.patches);
        expect(unblamed(call.changes).length).toBe(scan(state, next).length);
        state = next;
      }
    }),
    { ...settings, numRuns: 150 },
  );
});
