import fc from 'fast-check';
import { defineWorld } from '../../src';
import { writeChanges } from '../../src/commands/write-checks/changes';
import { checkChanges } from '../../src/core/expectations/check-changes';
import { print } from '../../src/util/json/print';
import { endStateOf } from '../../src/run/record/end-state';
import { blueprintOf } from '../../src/core/world/blueprint';
import { Engine } from '../../src/core/world/engine';
import type { Evidence } from '../../src/core/world/evidence';
import { expose } from '../../src/core/world/expose';

const plain = fc.constantFrom(0, 1, 'x', 'say "y"\n', null);
const id = fc.constantFrom('A', 'B', 'C-1');
const fields = {
  n: plain,
  at: plain,
  tags: fc.array(plain, { maxLength: 2 }),
  inner: fc.record({ m: plain }, { requiredKeys: [] }),
};
const keyed = fc.uniqueArray(fc.record({ id, ...fields }, { requiredKeys: ['id'] }), {
  selector: (record) => record.id,
});
const collections = {
  keyed,
  queue: keyed,
  table: fc.dictionary(id, fc.oneof(plain, fc.record(fields, { requiredKeys: [] }))),
  list: fc.array(fc.oneof(plain, fc.record({ n: plain })), { maxLength: 3 }),
  single: plain,
  log: fc.array(plain, { maxLength: 2 }),
};
const someOf = fc.record(collections, { requiredKeys: [] });

async function worldAfter(start: object, ...writes: object[]): Promise<Evidence> {
  const definition = defineWorld({
    state: start,
    ordered: ['queue'],
    ignore: ['log', 'keyed.*.at'],
    tools: (tool) => ({ write: tool({ run: (args, { state }) => void Object.assign(state, args) }) }),
  } as never);
  const engine = new Engine(blueprintOf(definition)!);
  for (const write of writes)
    expect(await expose(engine).call('write', write as never)).toMatchObject({ status: 'ok' });
  return engine.evidence;
}

const findings = (evidence: Evidence, changes: unknown) =>
  checkChanges(evidence, changes, { place: 'changes', only: true });
const asPasted = (changes: unknown): unknown => eval(`(${print(changes, 100_000)})`);
const written = (evidence: Evidence) => writeChanges({ calls: [], changes: evidence.changes }, evidence);
const endOf = ({ changes, shape }: Evidence) => endStateOf(changes, shape);

test('a written check, as printed, passes its own run and fails an idle one', async () => {
  const property = fc.asyncProperty(fc.record(collections), someOf, async (start, write) => {
    const [right, idle] = [await worldAfter(start, write), await worldAfter(start)];
    const changes = asPasted(written(right));
    expect(findings(right, written(right))).toEqual([]);
    expect(findings(right, changes)).toEqual([]);
    expect(findings(idle, changes).length > 0).toBe(endOf(right) !== endOf(idle));
  });
  await fc.assert(property, { seed: 7, numRuns: 200 });
});

test('a written check fails a run that left another value', async () => {
  const property = fc.asyncProperty(fc.record(collections), someOf, fc.nat(), async (start, write, pick) => {
    const right = await worldAfter(start, write);
    const { keyed: records, table, single } = right.end as typeof start;
    const slips = [
      { single: `not ${single}` },
      { table: { ...table, D: 1 } },
      ...records.map((record) => ({ keyed: records.filter((other) => other !== record) })),
      ...records
        .filter((record) => 'n' in record)
        .map((record) => ({ keyed: records.map((other) => (other === record ? { ...record, n: 2 } : other)) })),
    ];
    const wrong = await worldAfter(start, write, slips[pick % slips.length]!);
    expect(findings(wrong, asPasted(written(right)))).not.toEqual([]);
  });
  await fc.assert(property, { seed: 7, numRuns: 100 });
});
