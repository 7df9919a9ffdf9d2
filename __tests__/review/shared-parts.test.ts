import { cpSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { readRecording, storedForm, writeRecording } from '../../src/edge/model/recording/recording-file';
import { unusedRecordings } from '../../src/hosts/suite/reporting/unused-recordings';
import { loop, play, provider, recordingFile, stage } from '../model/stage';

const prompt = (last: string) => `${'A rule of the shop, which is long enough to be worth a line.\n'.repeat(3)}${last}`;
const agentWith = (last: string) => ({ agent: loop({ system: prompt(last) }), runs: 2 });
const folder = () => dirname(recordingFile());
const parts = () => readdirSync(join(folder(), 'shared')).map((name) => join(folder(), 'shared', name));
const texts = () => parts().map((file) => readFileSync(file, 'utf8'));

test('a prompt is stored once, as lines, and goes when its last recording is refreshed', async () => {
  for (const name of ['a', 'b']) await play(agentWith('Ask.'), 'record', { name });
  expect(texts()).toEqual([expect.stringMatching(/worth a line\.",\n +"Ask\."\n/)]);
  expect(readFileSync(recordingFile('a'), 'utf8')).not.toContain('shop');

  await play(agentWith('Act.'), 'refresh', { name: 'a' });
  expect((await play(agentWith('Ask.'), 'replay', { name: 'b' })).status).toBe('passed');
  await play(agentWith('Act.'), 'refresh', { name: 'b' });
  expect(texts()).toEqual([expect.stringContaining('"Act."')]);
});

test.each([
  ['missing', (file: string) => rmSync(file)],
  ['edited with the app', (file: string) => writeFileSync(file, readFileSync(file, 'utf8').replace('Ask.', 'Act.'))],
  ['left with a conflict', (file: string) => writeFileSync(file, '<<<<<<< ours')],
])('a part that is %s cannot pass, and refresh mends it', async (_, spoil) => {
  await play(agentWith('Ask.'), 'record');
  spoil(parts()[0]!);
  expect((await play(agentWith('Act.'), 'replay')).text).toMatch(
    /instructions-\w+\.json, which is missing or has been edited/,
  );
  for (const mode of ['refresh', 'replay'] as const)
    expect((await play(agentWith('Ask.'), mode)).status).toBe('passed');
});

test('parts may be formatted anew, with a BOM and CRLF', async () => {
  await play(agentWith('Ask.'), 'record');
  writeFileSync(parts()[0]!, `\ufeff${JSON.stringify(JSON.parse(texts()[0]!), null, '\t').replaceAll('\n', '\r\n')}`);
  expect((await play(agentWith('Ask.'), 'replay')).status).toBe('passed');
});

test('a reference cannot name a file outside its folder', async () => {
  await play(agentWith('Ask.'), 'record');
  cpSync(parts()[0]!, parts()[0]!.replace('shared/', '../'));
  writeFileSync(
    recordingFile(),
    readFileSync(recordingFile(), 'utf8').replaceAll('"instructions-', '"../../instructions-'),
  );
  expect(() => readRecording(recordingFile())).toThrow('missing or has been edited');
});

test('version 1 replays, and is rewritten only when it is stale', async () => {
  await play(agentWith('Ask.'), 'record');
  const whole = storedForm('adds', readRecording(recordingFile()).recording);
  writeFileSync(recordingFile(), JSON.stringify({ ...whole, version: 1 }));
  rmSync(join(folder(), 'shared'), { recursive: true });
  const version = () => JSON.parse(readFileSync(recordingFile(), 'utf8')).version;
  provider.takeCount();
  expect([(await play(agentWith('Ask.'), 'refresh')).status, provider.takeCount(), version()]).toEqual([
    'passed',
    0,
    1,
  ]);
  await play(agentWith('Act.'), 'refresh');
  expect(version()).toBe(2);
});

test('the stored sample of version 2 replays', async () => {
  if (process.env.WRITE_SAMPLES) {
    await play(agentWith('Ask.'), 'record');
    cpSync(folder(), join(__dirname, '../formats/recording-v2'), { recursive: true });
  }
  cpSync(join(__dirname, '../formats/recording-v2'), folder(), { recursive: true });
  expect((await play(agentWith('Ask.'), 'replay')).outcomes).toBe('passed passed');
});

test('a part that only an unused recording has is unused too', async () => {
  await play(agentWith('Ask.'), 'record', { name: 'kept' });
  await play(agentWith('Act.'), 'record', { name: 'gone' });
  const result = { testFilePath: join(stage.folder, 'a.test.js'), testResults: [{ fullName: 'kept' }] } as never;
  expect(unusedRecordings([{ result, project: { id: '' } }])).toEqual([
    recordingFile('gone'),
    parts()[texts().findIndex((text) => text.includes('Act.'))],
  ]);
});

const instructions = 'A line of a long prompt, about what the agent may do.\n'.repeat(560);
const tools = Array.from({ length: 30 }, (_, at) => ({
  type: 'function',
  name: `tool_${at}`,
  description: 'It does a thing.\n'.repeat(50),
  parameters: { $shared: 'a', $$lines: ['b'], properties: { $event: { type: 'string' } } },
}));
const echo = { instructions, tools, output: [{ $lines: ['mine'] }] };
const EXCHANGES = {
  chat: {
    api: 'chat-completions',
    request: {
      set: { messages: [{ role: 'system', content: instructions }], tools: tools.map((each) => ({ function: each })) },
    },
    response: { json: { choices: [] } },
  },
  'responses, which repeats them': {
    api: 'responses',
    request: { set: { instructions, tools } },
    response: { json: echo },
  },
  'a stream of responses': {
    api: 'responses',
    request: { extend: { tools: { keep: 0, add: tools.slice(0, 2) } }, set: { instructions } },
    response: {
      events: ['created', 'completed'].map(
        (type) => `event: response.${type}\ndata: ${JSON.stringify({ response: echo })}`,
      ),
    },
  },
};

test.each(Object.entries(EXCHANGES))(
  '60 KB of prompt and schemas in %s come back whole, from a tenth of the bytes',
  (_, exchange) => {
    const recording = new Map([1, 2, 3].map((number) => [number, { exchanges: [exchange] }]));
    for (let at = 0; at < 20; at++) writeRecording(recordingFile(`s${at}`), 's', recording as never);
    expect(readRecording(recordingFile('s7')).recording).toEqual(recording);
    const size = readdirSync(folder(), { recursive: true, encoding: 'utf8' }).reduce(
      (sum, name) => sum + statSync(join(folder(), name)).size,
      0,
    );
    expect(size).toBeLessThan((20 * JSON.stringify(storedForm('s', recording as never)).length) / 10);
  },
);
