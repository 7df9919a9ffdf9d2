import { onlyErrors, signsOfEmptyPass, unreachedStores } from '../../src/run/checks/signs';

const TOOLS = {
  fake: {},
  real: { mode: 'real' },
  faked: { mode: 'fake' },
  hosted: { mode: 'observed', isRemote: true },
};

function blueprintOf(names: string[], more = {}): any {
  const tool = (name: string) => [name, name === 'fake' ? {} : { own: TOOLS[name as keyof typeof TOOLS] }] as const;
  return { tools: new Map(names.map(tool)), rules: [], ...more };
}

const said = (text: string, more = {}) => ({ speaker: 'agent', api: 'chat-completions', text, calls: [], ...more });
const call = (name: string, result?: unknown, status = 'ok'): any => ({
  name,
  valid: {},
  record: { name, status, result },
});
const codesOf = (warnings: string[]) => warnings.map((text) => /\[([\w-]+)\]$/.exec(text)![1]);

function signs({ expect, agent = () => {}, tools = ['fake'], rules = [], calls = [], changes = [], ...closed }: any) {
  const plan: any = { spec: { agent: agent || undefined, expect }, blueprint: blueprintOf(tools, { rules }) };
  return signsOfEmptyPass(plan, { evidence: { calls, changes }, exchanges: [said('Hi')], otherTools: [], ...closed });
}

const SILENT = { exchanges: [] };
const REPLY = { expect: { reply: 'Hi' } };
const OTHER = { otherTools: ['other'] };
const ERROR = { tools: ['fake', 'real'], calls: [call('real', { error: 'No' }), call('fake')] };

test.each<[string, object, string[]]>([
  ['an answer', {}, []],
  ['nothing', SILENT, ['idle-run']],
  ["only a judge's answer", { exchanges: [said('Yes', { speaker: 'judge' })] }, ['idle-run']],
  ['only embeddings', { exchanges: [said('', { api: 'embeddings' })] }, ['idle-run']],
  ['only a call', { ...SILENT, calls: [call('fake')] }, []],
  ['only a checked reply', { ...SILENT, ...REPLY }, []],
  ['only what a reply lacks', { ...SILENT, expect: { reply: { not: 'a' } } }, ['idle-run']],
  ['that and a word', { ...SILENT, expect: { reply: [{ not: 'a' }, 'b'] } }, []],
  ['a judged reply', { ...SILENT, expect: { judge: 'kind' } }, []],
  ['a reply that the body read', { ...SILENT, bodyReadReply: true }, []],
  ['a body that has no reply to read', { ...SILENT, bodyReadReply: true, agent: false }, ['idle-run']],
  ['an empty answer', { exchanges: [said('Hi'), said('')] }, ['empty-answer']],
  ['one that failed', { exchanges: [said('', { error: 'Down' })] }, []],
  ['one after a write', { exchanges: [said('')], changes: [{}] }, []],
  ['one of a script', { exchanges: [said('')], isScripted: true }, []],
  ['one that is the checked reply', { exchanges: [said('Hi'), said('Hi'), said('')], ...REPLY }, []],
  ['one before that', { exchanges: [said('Hi'), said(''), said('Hi')], ...REPLY }, ['empty-answer']],
  ['an aborted stream', { exchanges: [said('Hi'), said('H', { stopped: 'aborted' })] }, ['half-answer']],
  ['a cancelled one', { exchanges: [said('H', { stopped: 'cancelled' })] }, []],
  ['a doubtful fallback', { hasDoubtfulFallback: true }, ['doubtful-fallback']],
  ['another tool alone', OTHER, ['unknown-tool']],
  ['another tool and a checked reply', { ...OTHER, ...REPLY }, []],
  ['where no call is expected', { ...OTHER, expect: { reply: 'Hi', calls: 'none' } }, ['unknown-tool']],
  ["beside the app's own", { ...OTHER, ...REPLY, tools: ['fake', 'real'] }, ['unknown-tool']],
  ['beside a hosted one', { ...OTHER, ...REPLY, tools: ['hosted'] }, []],
  ['a rule on a hosted tool', { tools: ['hosted'], rules: [{ tools: ['hosted'] }] }, []],
  [
    'with no traffic',
    { ...SILENT, ...REPLY, tools: ['hosted', 'real', 'fake'], rules: [{ tools: ['hosted', 'real', 'fake', 'gone'] }] },
    ['no-traffic'],
  ],
  ['a returned error that nothing rests on', ERROR, []],
  ['one that is expected', { ...ERROR, expect: { calls: ['real'] } }, ['returned-error']],
  ['one that allows a call', { ...ERROR, rules: [{ tools: ['fake'], allowedByAny: 'real' }] }, ['returned-error']],
  ['one that allowed none', { ...ERROR, rules: [{ tools: ['faked'], allowedByAny: 'real' }] }, []],
])('the signs of %s', (_, run, codes) => expect(codesOf(signs(run))).toEqual(codes));

test.each<[object, RegExp]>([
  [SILENT, /asked no model.*Check its key/],
  [{ exchanges: [said('')] }, /empty answer/],
  [{ exchanges: [said('H', { stopped: 'aborted' })] }, /half an answer/],
  [{ hasDoubtfulFallback: true }, /another question/],
  [OTHER, /called other,.*world's tool\. If it changes nothing/],
  [{ ...OTHER, expect: { calls: 'none' } }, /world's tool\. \[/],
  [{ ...OTHER, tools: ['real'] }, /Give it to realTools/],
  [{ ...SILENT, ...REPLY, tools: ['hosted'], rules: [{ tools: ['hosted'] }] }, /A rule names hosted/],
  [{ ...ERROR, expect: { calls: ['real'] } }, /^expect.calls names real/],
  [{ ...ERROR, rules: [{ tools: ['fake'], allowedByAny: 'real' }] }, /^"unlessAfter" names real/],
])('the warning for %j says its cause', (run, pattern) => expect(signs(run)).toEqual([expect.stringMatching(pattern)]));

test.each<[string, any[], boolean, string?, object?]>([
  ['every result is an error', [call('real', { error: 1 }), call('real', '{"isError":true}')], true],
  ['only other calls went well', [call('real', { error: 1 }), call('fake', 1), call('real', 1, 'error')], true],
  ['one result is none', [call('real', { error: 1 }), call('real', { id: 1 })], false],
  ['a text only speaks of one', [call('real', 'An "error": {')], false],
  ['nothing was returned', [call('real')], false],
  ['there was no call', [], false],
  ['the tool is a fake', [call('fake', { error: 1 })], false, 'fake'],
  ["it is a fake of the app's", [call('faked', { error: 1 })], false, 'faked'],
  ['there is no such tool', [], false, 'gone'],
  ['the world says which are errors', [call('real', { error: 1 })], false, 'real', { failed: () => false }],
])('returned errors, where %s', (_, calls, warns, name = 'real', more = {}) => {
  expect(onlyErrors('It', name, blueprintOf(['fake', 'real', 'faked'], more), calls).length).toBe(Number(warns));
});

test.each<[any[], string[], unknown[]]>([
  [
    [call('fake'), call('real')],
    ['a.client', 'b.path'],
    [expect.stringMatching(/a.client or b.path.*\[unread-store\]/)],
  ],
  [[call('real')], [], []],
  [[call('fake'), call('faked'), call('gone'), { name: 'real' }], ['a.client'], []],
])('stores that nothing read: %#', (calls, unreached, warnings) => {
  const plan: any = { blueprint: blueprintOf(['fake', 'real', 'faked']) };
  expect(unreachedStores(plan, { evidence: { calls }, unreached } as any)).toEqual(warnings);
});
