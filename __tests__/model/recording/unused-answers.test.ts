import { existsSync, readFileSync, rmSync } from 'node:fs';
import type { Run } from '../../../src/run/spec';
import { asksFor, failing, says } from '../provider';
import { ask, loop, newClient, play, provider, recordingFile, UNCHANGED } from '../stage';

const stored = () => readFileSync(recordingFile(), 'utf8');
const asking = (...questions: string[]) => ({
  agent: async () => {
    for (const question of questions) await ask(newClient({ maxRetries: 0 }), question).catch(() => {});
    return 'Fine.';
  },
  expect: { reply: 'Fine.' },
});
const helper = () => ({ model: 'm', client: newClient() });
const judged = (spec: object, reply = 'Fine.') => ({
  ...spec,
  judge: helper(),
  expect: { reply, judge: 'It is kind' },
});
const VERDICT = '{"reason":"So it is.","pass":true}';

beforeEach(() => {
  provider.handler = ({ messages }) => says(JSON.stringify(messages).includes('It is kind') ? VERDICT : 'Fine.');
});

describe('a replay is stale, and refresh records it anew, if it', () => {
  test.each<[string, () => object, () => object]>([
    ['stops early', () => asking('A', 'B'), () => asking('A')],
    ['skips its first question', () => asking('A', 'B'), () => asking('B')],
    ['no longer asks the same twice', () => asking('A', 'A'), () => asking('A')],
    ['has lost its judge', () => judged(asking('A')), () => asking('A')],
    ['asks only its judge', () => judged(asking('A', 'B')), () => judged(asking('B'))],
  ])('%s', async (_, before, now) => {
    expect((await play(before(), 'record')).text).toBe('');
    expect((await play(now(), 'replay')).text).toMatch(/Errored[^]*1 recorded answer unused[^]*MODE=refresh/);
    for (const mode of ['refresh', 'replay'] as const) expect((await play(now(), mode)).text).toBe('');
  });
});

describe('a recording that broke a rule', () => {
  const stopping = ({ world }: Run) => ask(newClient(), 'A').then(() => world.call('look'));
  const breaking = async (run: Run) => {
    await stopping(run);
    await ask(newClient(), 'B');
    if (run.number === 1) await run.world.call('wipe');
  };

  test('does not pass once the agent stops before it', async () => {
    await play({ agent: breaking, expect: UNCHANGED }, 'record');
    expect((await play({ agent: stopping, expect: UNCHANGED }, 'replay')).status).toBe('errored');
  });

  test('is not forgiven as a crash that comes before it', async () => {
    const spec = { runs: 2, minPassRate: 0.5, expect: UNCHANGED };
    await play({ ...spec, agent: breaking }, 'record');
    const agent = (run: Run) => (run.number === 1 ? Promise.reject(new Error('Broke')) : breaking(run));
    expect(await play({ ...spec, agent }, 'replay')).toMatchObject({ status: 'errored', outcomes: 'errored passed' });
  });
});

describe('a failure that leaves answers unused is reported as itself, and refresh pays for nothing', () => {
  test.each<[string, () => object, () => object]>([
    ["a judge's", () => judged(asking('A')), () => judged(asking('A'), 'Other')],
    ['after a crash', () => asking('A'), () => ({ agent: () => Promise.reject(new Error('Broke')) })],
    [
      "a judge's, who had failed the run",
      () => {
        provider.handler = () => says(VERDICT.replace('true', 'false'));
        return judged(asking('A'));
      },
      () => judged(asking('A'), 'Other'),
    ],
    [
      "a simulated user's",
      () => {
        provider.handler = () => says('Go on.');
        return { ...asking(), user: { ...helper(), goal: 'Chat', maxTurns: 3 } };
      },
      () => ({ ...asking(), user: { ...helper(), goal: 'Chat', maxTurns: 1 } }),
    ],
  ])('%s', async (_, before, now) => {
    await play(before(), 'record');
    expect(provider.takeCount()).toBeGreaterThan(0);
    expect([(await play(now(), 'refresh')).outcomes, provider.takeCount()]).toEqual(['failed', 0]);
  });
});

describe('a replay still passes, where what is unused is', () => {
  test.each([true, false])('a request that was sent because the first was slow (aborted: %s)', async (aborts) => {
    let answerFirst = () => {};
    provider.handler = ({ model }, response) => {
      if (model === 'm') answerFirst = () => void response.end(JSON.stringify(says('Fine.')));
      else {
        answerFirst();
        if (!aborts) setTimeout(() => response.end(JSON.stringify(says('Fine.'))), 20);
      }
    };
    const agent = (patienceMs: number) => async () => {
      const controller = new AbortController();
      const second = { model: 'other', messages: [{ role: 'user' as const, content: 'A' }] };
      const timer = setTimeout(() => {
        newClient().chat.completions.create(second, { signal: controller.signal }).catch(String);
      }, patienceMs);
      await ask(newClient(), 'A');
      clearTimeout(timer);
      if (aborts) controller.abort();
      return 'Fine.';
    };
    expect((await play({ ...asking(), agent: agent(100) }, 'record')).text).toBe('');
    expect(stored()).toContain('"other"');
    expect((await play({ ...asking(), agent: agent(60_000) }, 'replay')).text).toBe('');
  });

  test('a failed request', async () => {
    provider.handler = (...args) => (args[0].messages[0]?.content === 'A' ? failing(500, 'No')(...args) : says('Hi'));
    await play(asking('A', 'B'), 'record');
    expect((await play(asking('B'), 'replay')).text).toBe('');
  });

  test('an embedding, which the app has since cached', async () => {
    provider.handler = ({ messages }) => (messages ? says('Fine.') : { data: [{ embedding: [1] }] });
    const embed = () => newClient().embeddings.create({ model: 'e', input: 'A', encoding_format: 'float' });
    await play({ ...asking(), agent: () => embed().then(asking('A').agent) }, 'record');
    expect(stored()).toContain('"embeddings"');
    expect((await play(asking('A'), 'replay')).text).toBe('');
  });

  test('all of the recording, since a script now answers', async () => {
    await play(asking('A'), 'record');
    for (const mode of ['record', 'replay'] as const)
      expect((await play({ ...asking('A'), script: [{ say: 'Hi' }] }, mode)).text).toBe('');
  });
});

describe('an app that asks no model', () => {
  const specs = { alone: (spec: object) => spec, 'with a judge': judged };

  test.each(Object.entries(specs))('%s, records and replays', async (_, specOf) => {
    for (const mode of ['record', 'record', 'refresh', 'replay'] as const)
      expect(await play(specOf(asking()), mode, { strict: true })).toMatchObject({ status: 'passed', problems: [] });
    expect(existsSync(recordingFile())).toBe(specOf === judged);
  });

  test.each(Object.entries(specs))('%s, cannot use or replace an earlier recording', async (_, specOf) => {
    await play(specOf(asking('A')), 'record');
    const before = stored();
    expect((await play(specOf(asking()), 'replay')).text).toMatch(/Errored[^]*(asked no model|answer unused)/);
    for (const mode of ['record', 'refresh'] as const) {
      const { status, text } = await play(specOf(asking()), mode);
      expect([status, stored()]).toEqual(['failed', before]);
      expect(text).toMatch(/asked no model in run 1[^]*delete \S+adds-\w+\.json/);
    }
    rmSync(recordingFile());
    for (const mode of ['record', 'replay'] as const) expect((await play(specOf(asking()), mode)).text).toBe('');
  });

  test('in one run only, records the others', async () => {
    provider.handler = ({ messages }) => (messages.length > 2 ? says('Done.') : asksFor('add'));
    const agent = (run: Run) => (run.number === 1 ? run.world.call('add') : loop()(run));
    for (const mode of ['record', 'record', 'refresh', 'replay'] as const)
      expect((await play({ agent, runs: 2 }, mode)).text).toBe('');
  });
});
