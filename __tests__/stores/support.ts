import { formatChange } from '../../src/diff/format-change';
import { defineWorld } from '../../src/index';
import { play } from '../model/stage';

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

export function serverUrl(): string {
  const url = process.env.TEST_POSTGRES_URL;
  if (!url) throw new Error('Set TEST_POSTGRES_URL to a server on which this user may create databases.');
  return url;
}
