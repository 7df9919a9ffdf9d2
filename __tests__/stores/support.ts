import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { formatChange } from '../../src/core/diff/format-change';
import { defineWorld } from '../../src/index';
import { play, stage } from '../model/stage';

export const calling =
  (...statements: (string | [string, ...unknown[]])[]) =>
  async ({ world }: any) => {
    for (const statement of statements) {
      const [text, ...values] = [statement].flat();
      await world.call('sql', { text, values });
    }
    return 'Done.';
  };

/** A world whose `sql` tool runs any statement, and whose `act` tool runs `act.run`. */
export function sqlWorld(db: any, query: (text: string, values: unknown[]) => unknown, options: object = {}) {
  const act = { run: (): unknown => undefined };
  const definition: any = defineWorld({
    stores: { db },
    tools: (tool) => ({
      sql: tool({ run: ({ text, values = [] }: any) => query(text, values) }),
      act: tool({ run: async () => void (await act.run()) }),
    }),
    ...options,
  });

  /** What one call of `work` changes, as a failure would show it. */
  async function changesBy(work: string | (() => unknown), state?: unknown): Promise<string[]> {
    const world = await definition.create(state);
    act.run = typeof work === 'string' ? () => query(work, []) : work;
    await world.tools.act();
    return world.changes.map(formatChange);
  }
  const run = (spec: object, ...rest: any[]) => play({ world: definition, expect: { changes: {} }, ...spec }, ...rest);
  return { definition, act, changesBy, run };
}

export const seedError = (db: any): Promise<string> =>
  defineWorld({ stores: { db }, tools: () => ({}) })
    .create()
    .then(
      () => 'It was set up.',
      (error: Error) => error.message,
    );

export function serverUrl(variable = 'TEST_POSTGRES_URL'): string {
  const url = process.env[variable];
  if (!url) throw new Error(`Set ${variable}, or run this through .ci/with-postgres.`);
  return url;
}

/** Writes files into the test's own folder, and gives the path of the first part of the first one's name. */
export function written(files: Record<string, string | Buffer>): string {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(stage.folder, name)), { recursive: true });
    writeFileSync(join(stage.folder, name), content);
  }
  return join(stage.folder, Object.keys(files)[0]!.split('/')[0]!);
}

export const startOf = async (db: any): Promise<any> =>
  (await defineWorld({ stores: { db }, tools: () => ({}) }).create()).state.db;
