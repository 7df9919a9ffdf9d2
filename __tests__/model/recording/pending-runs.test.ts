import { unguarded } from '../../../src/core/world/guard';
import { appendFileSync, cpSync, existsSync, readFileSync, rmSync } from 'node:fs';
import { dirname } from 'node:path';
import { Providers } from '../../../src/edge/model/live-source';
import { asksFor, says } from '../provider';
import { loop, play, provider, recordingFile, stage } from '../stage';

const pendingFile = () => `${recordingFile()}.pending`;

/** Records 5 runs, and leaves the disk as a kill would have after the first 3. */
async function killed(agent = loop()) {
  const [folder, copy] = [dirname(recordingFile()), `${stage.folder}/at-the-kill`];
  const hasThree = () => existsSync(pendingFile()) && readFileSync(pendingFile(), 'utf8').split('\n').length > 3;
  const waiting = async (run: any) => {
    while (run.number > 3 && !hasThree()) await new Promise((resolve) => setTimeout(resolve, 5));
    if (run.number > 3 && !existsSync(copy)) unguarded(() => cpSync(folder, copy, { recursive: true }));
    return agent(run);
  };
  await play({ agent: waiting, runs: 5, timeoutMs: 5000 }, 'record');
  rmSync(folder, { recursive: true });
  cpSync(copy, folder, { recursive: true });
  appendFileSync(pendingFile(), '{"version":1,"scen');
  provider.takeCount();
}

test('after a kill, replay has the finished runs, and refresh buys the rest and tidies up', async () => {
  await killed();
  expect((await play({ runs: 5 }, 'replay')).outcomes).toBe('passed passed passed errored errored');
  expect([(await play({ runs: 5 }, 'refresh')).text, provider.takeCount(), existsSync(pendingFile())]).toEqual([
    '',
    4,
    false,
  ]);
  expect((await play({ runs: 5 }, 'replay')).text).toBe('');
});

const kind = { agent: loop({ system: 'Be kind.' }), runs: 5 };

test.each<[string, () => Promise<unknown>]>([
  ['a kill', () => killed(kind.agent)],
  [
    'an outage',
    () =>
      play(
        { ...kind, agent: (run: any) => (run.number > 3 ? loop({ fields: { model: 'gone' } }) : kind.agent)(run) },
        'refresh',
      ),
  ],
])('runs of an earlier prompt that %s has left do not cost the new ones anew', async (_, interrupt) => {
  await play({ runs: 5 }, 'record');
  const { handler } = provider;
  provider.handler = (...args) => (args[0].model === 'gone' ? {} : handler(...args));
  await interrupt();
  provider.takeCount();
  expect([(await play(kind, 'refresh')).text, provider.takeCount()]).toEqual(['', 4]);
  expect(readFileSync(recordingFile(), 'utf8')).not.toMatch(/outdated|Be brief/);
});

test('a recording that a cap has stopped is finished by refresh', async () => {
  provider.handler = () => says('Hi');
  const spec = { runs: 5, expect: { reply: 'Hi' } };
  await play(spec, 'record', { providers: new Providers({ maxSuiteTokens: 20, maxInFlight: 1 }) });
  expect([(await play(spec, 'refresh')).text, provider.takeCount()]).toEqual(['', 5]);
});

test("a replay follows LangChain's number for its structured answer", async () => {
  provider.handler = () => asksFor('extract-7', '{"a":1}');
  const asking =
    (name: string) =>
    async ({ fetch }: any) => {
      const body = JSON.stringify({ model: 'm', messages: [], tools: [{ type: 'function', function: { name } }] });
      const { choices } = await (await fetch(`${provider.url}/chat/completions`, { method: 'POST', body })).json();
      return choices[0].message.tool_calls[0].function.name;
    };
  await play({ agent: asking('extract-7'), expect: { reply: 'extract-7' } }, 'record');
  expect((await play({ agent: asking('extract-1'), expect: { reply: 'extract-1' } }, 'replay')).text).toBe('');
  expect((await play({ agent: asking('extract'), expect: { reply: 'extract' } }, 'replay')).status).toBe('errored');
});
