// The guard's decisions by themselves. Nothing is sent here.
import { offlineGuard } from '../../src/model/offline-guard';
import { shared } from '../../src/realms';
import { type Sending } from '../../src/world/network-guard';
import { toolContexts } from '../../src/world/tools/run-tool';

const [FAR, NEAR] = ['https://far.invalid/a', 'http://127.0.0.1:1/a'];
const [FAR_TCP, NEAR_TCP] = ['tcp://far.invalid:1', 'tcp://127.0.0.1:1'];
const POST = { method: 'post' };
const AT_SOCKET = { method: 'POST', head: 'POST / HTTP/1.1\r\nHost: a' };

/** All that the guard did, in order, with the texts. `setting` has words such as "replay" and "strict". */
function decide(setting: string, url: string, request?: Sending) {
  const has = (word: string) => setting.includes(word);
  const events: [string, string?][] = [];
  const note = (kind: string) => (text?: string) => void events.push([kind, text]);
  const notes = has('bare') ? {} : { noteUnserved: note('unserved'), noteRefused: note('refused') };
  const guard = offlineGuard({
    source: { offline: has('replay'), allowsLoopback: has('recorded'), ...notes } as never,
    isScripted: () => has('script'),
    strict: has('strict'),
    warn: note('warned'),
    onLoopback: note('loopback'),
  });
  try {
    toolContexts.run(has('tool') ? [] : undefined, () => guard(new URL(url), request));
  } catch (error) {
    note('stopped')((error as Error).message);
  }
  return { did: events.map(([kind]) => kind).join(' '), texts: events.map(([, text]) => text) };
}

test.each<[string, string, string, Sending?]>([
  ['live', FAR, ''],
  ['live', NEAR, 'loopback'],
  ['live', NEAR_TCP, ''],
  ['live tool', NEAR, ''],
  ['script', FAR, 'warned'],
  ['script', FAR_TCP, ''],
  ['script strict', FAR, 'warned stopped'],
  ['script', NEAR, 'loopback'],
  ['replay', FAR, 'refused warned stopped'],
  ['replay', FAR_TCP, 'refused warned stopped'],
  ['replay', NEAR, 'refused warned stopped'],
  ['replay', NEAR_TCP, ''],
  ['replay', 'data:text/plain,a', ''],
  ['replay recorded', NEAR, 'loopback'],
  ['replay recorded', FAR, 'refused warned stopped'],
  ['replay script', NEAR, 'loopback'],
  ['replay script', FAR, 'warned stopped'],
  ['replay tool', NEAR, ''],
  ['replay tool', FAR, 'warned'],
  ['replay tool', FAR_TCP, ''],
  ['replay tool strict', FAR, 'warned stopped'],
  ['replay', FAR, '', { byRealTool: true }],
])('%s, to %s: "%s"', (setting, url, did, request = {}) => expect(decide(setting, url, request).did).toBe(did));

test("the file's own server is always reached", () => {
  const own = shared('own servers', () => new Set<number>());
  own.add(2);
  const { did } = decide('replay', 'http://127.0.0.1:2/a');
  own.delete(2);
  expect(did).toBe('');
});

const UNREAD = [
  '/v1/completions',
  '/v1beta/rerank',
  '/v2/audio/speech',
  '/v1/images/edits',
  '/v1beta/interactions',
  '/v1beta2/interactions',
  '/models/one:predict',
  '/models/one:predictLongRunning',
  '/ai/image-model',
  '/model/one/invoke',
  '/model/one/invoke-with-response-stream',
];
const READ = [
  '/chat/completions',
  '/v1/responses',
  '/one:generateContent',
  '/one:streamGenerateContent',
  '/one:embedContent',
  '/one:batchEmbedContents',
  '/converse',
  '/converse-stream',
];
const asked = (path: string, request?: Sending, setting = 'replay recorded') =>
  decide(setting, `http://127.0.0.1:1${path}`, request).did;

test.each([...UNREAD, ...READ])("a model's API at %s is stopped, even where a service is allowed", (path) => {
  expect([asked(path, AT_SOCKET), asked(path, { ...AT_SOCKET, byRealTool: true })]).toEqual([
    'unserved stopped',
    'unserved stopped',
  ]);
  expect(asked(path, POST)).toBe(UNREAD.includes(path) ? 'unserved stopped' : 'loopback');
  expect([asked(`${path}/1`, AT_SOCKET), asked(path), asked(path, AT_SOCKET, 'live')]).toEqual(
    Array(3).fill('loopback'),
  );
});

test("Anthropic's API is known by its header", () => {
  const heads = ['A: b\r\nAnthropic-Version: 1', 'X-Anthropic-Version: 1'];
  expect(heads.map((head) => asked('/any', { method: 'POST', head }))).toEqual(['unserved stopped', 'loopback']);
});

test.each<[string, string, RegExp[]]>([
  [
    'replay',
    `${FAR}?key=1`,
    [
      /to far.invalid\/a is not in the recording.*run.fetch/,
      /reach far.invalid, and was refused.*\[not-offline\]/,
      /was not sent/,
    ],
  ],
  ['replay bare', FAR, [/was refused/, /was not sent/]],
  ['replay bare', 'https://far.invalid/v1/rerank', [/far.invalid\/v1\/rerank cannot be replayed/]],
  ['script', FAR, [/replayed reached far.invalid, so.*such as tracing. \[not-offline\]/]],
  ['script strict', FAR, [/replayed tried to reach far/, /not offline/]],
])('%s, to %s, says why', (setting, url, patterns) => {
  expect(decide(setting, url, POST).texts).toEqual(patterns.map((pattern) => expect.stringMatching(pattern)));
});
