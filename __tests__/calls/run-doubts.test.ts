import type { CallContext } from '../../src/core/calls/call-context';
import { compileRules } from '../../src/core/rules/compile-rules';
import type { Exchange } from '../../src/edge/model/exchange';
import type { Expected } from '../../src/run/checks/expected';
import { doubtsAboutPass, unreachedStores } from '../../src/run/checks/run-doubts';
import type { Closed } from '../../src/run/checks/run-log';
import { ALL, FAKES, NAMED, OBSERVED, REAL, REMOTE, closed, tableOf, toolsOf, type Events } from './events';
import { asked, made, ran, sentBack, told } from './events';
import type { Rule } from './judging';

/** A run in which the model has answered once, and nothing else has happened, unless something is given. */
interface Run extends Partial<Omit<Closed, 'exchanges' | 'offered'>> {
  world?: CallContext;
  forbid?: Rule[];
  spec?: Expected['spec'];
  events?: Events;
  answers?: Partial<Exchange>[];
  offered?: string[];
  changes?: ('counted' | 'ignored')[];
}

function planAndEnd({
  world = FAKES,
  forbid = [],
  spec = {},
  events = [],
  answers = [{}],
  offered = [],
  changes = [],
  ...rest
}: Run) {
  const { calls, unknownTools } = tableOf(world, events, closed);
  const blueprint = { ...world, rules: compileRules('Test', forbid, world.tools) };
  const end = {
    evidence: { calls, changes, shape: { ignoresChange: (change: string) => change === 'ignored' } },
    exchanges: answers.map((answer) => ({ speaker: 'agent', api: 'responses', text: 'Done', calls: [], ...answer })),
    offered: new Map(offered.map((name) => [name, () => undefined])),
    unknownTools,
    unreached: [],
    replies: [],
    ...rest,
  };
  return [{ spec, blueprint } as unknown as Expected, end as unknown as Closed] as const;
}

type Case = [title: string, run: Run, doubts: RegExp[]];

const matching = (doubts: RegExp[]) => doubts.map((words) => expect.stringMatching(words));
const raises = (base: Run) => (_: string, run: Run, doubts: RegExp[]) =>
  expect(doubtsAboutPass(...planAndEnd({ ...base, ...run }))).toEqual(matching(doubts));

const checksReply = { spec: { expect: { reply: 'Done' } } };
const noCalls = { spec: { expect: { calls: 'none' } } } as const;
const wrote: Run = { changes: ['ignored', 'counted'] };

describe('a run that asked no model', () => {
  const idle = /^A run asked no model and called no tool.* idleOk: true\. \[idle-run\]$/;
  const unseen = /^The app's calls are read from its model's traffic.* idleOk: true\. \[idle-run\]$/;
  const mixed = { ...FAKES, tools: toolsOf({ refund: NAMED, verify: undefined }) };

  test.each<Case>([
    ['is in doubt', {}, [idle]],
    [
      'is in doubt, though a judge or embeddings were asked',
      { answers: [{ speaker: 'judge' }, { api: 'embeddings' }] },
      [idle],
    ],
    ['is in doubt, though something ignored has changed', { changes: ['ignored'] }, [idle]],
    ['is in doubt, if its reply must only lack something', { spec: { expect: { reply: [{ not: 'sorry' }] } } }, [idle]],
    ['is in doubt, if a body with no agent has read the reply', { bodyReadReply: true }, [idle]],
    ['is in doubt, if the body has not read the reply', { spec: { agent: {} } }, [idle]],
    ['is in doubt under a rule on a fake', { forbid: ['refund'] }, [idle]],
    ['passes with idleOk', { spec: { idleOk: true } }, []],
    ['passes if it called a tool', { events: made('refund') }, []],
    ['passes if it wrote', wrote, []],
    ['passes if its reply must say something', { spec: { expect: { reply: [{ not: 'sorry' }, 'Done'] } } }, []],
    ['passes if a judge reads its reply', { spec: { expect: { judge: 'Is polite' } } }, []],
    ['passes if the body has read the reply', { spec: { agent: {} }, bodyReadReply: true }, []],
    [
      'saw no calls for a rule on an observed tool',
      { ...checksReply, world: mixed, forbid: ['verify', { tool: ['verify', 'refund'] }], events: made('verify') },
      [unseen],
    ],
    ["saw no calls for calls: 'none'", { ...noCalls, ...wrote, world: ALL }, [unseen]],
    ['saw no calls, if it observes all and nothing else is checked', { world: ALL }, [unseen]],
    ['passes if it observes all and wrote', { ...wrote, world: ALL }, []],
    ['passes if it observes all and its reply is checked', { ...checksReply, world: ALL }, []],
    [
      'passes if an SDK told of a call',
      { world: mixed, forbid: ['refund'], events: [made('verify'), ran('refund', {}, '')] },
      [],
    ],
  ])('%s', raises({ answers: [] }));
});

describe('a tool that the model was not offered', () => {
  const unoffered = [asked('refund'), asked('mail', {}, { isOffered: false }), told('started', 'text')];
  const provided = { ...OBSERVED, tools: toolsOf({ search: { ...REMOTE, provided: { kind: 'web_search' } } }) };
  const other = { ...checksReply, world: OBSERVED, forbid: ['refund'], events: [asked('pay')] };

  test.each<Case>([
    [
      'is a doubt in a rule',
      { world: ALL, forbid: ['refund', 'refnd'] },
      [/^The rule "never call refnd" names refnd.*\[not-offered\]$/],
    ],
    [
      'is a doubt in a script',
      { world: ALL, events: unoffered, isScripted: true },
      [/^The script names mail.*\[not-offered\]$/],
    ],
    ['is no doubt if no model was asked', { world: ALL, forbid: ['refnd'], answers: [], spec: { idleOk: true } }, []],
    ['is no doubt where a live model made it up', { world: ALL, events: unoffered }, []],
    [
      'is a doubt in "observe", if the model called a tool that no rule saw',
      { ...other, offered: ['pay'] },
      [/^A rule names refund, which the model was not offered, and it called pay, .* "observe"\. \[not-offered\]$/],
    ],
    ['is no doubt in "observe" otherwise', { ...other, offered: [], events: [] }, []],
    ['is no doubt if it was offered with a version', { ...other, offered: ['refund_20250101'] }, []],
    [
      "is no doubt if it was offered under the provider's name",
      { ...other, world: provided, forbid: ['search'], offered: ['web_search'] },
      [],
    ],
    ['is no doubt if it is a fake', { ...other, world: FAKES, offered: [] }, []],
  ])('%s', raises({ offered: ['refund'] }));
});

describe('an answer that is missing', () => {
  const empty = /^The model gave an empty answer.* add expect.reply\. \[unanswered\]$/;
  const half = /^A request was aborted before its end.*\[unanswered\]$/;
  const error = { replies: [{ error: 'No key' }] };

  test.each<Case>([
    ['is a doubt if it is empty', { answers: [{}, { text: '' }] }, [empty]],
    [
      'is a doubt before the last, though the reply is checked',
      { ...checksReply, answers: [{}, { text: '' }, {}] },
      [empty],
    ],
    ['is no doubt at the end, if the reply is checked', { ...checksReply, answers: [{}, { text: '' }] }, []],
    ['is no doubt after a write', { ...wrote, answers: [{ text: '' }] }, []],
    ['is no doubt in a script', { isScripted: true, answers: [{ text: '' }] }, []],
    ['is not empty if its request failed', { answers: [{ text: '', error: 'Busy' }] }, []],
    [
      "is not empty if it holds a provider's call",
      { world: ALL, answers: [{ text: '' }], events: [asked('verify'), told('held', 'refund', {}, { answer: {} })] },
      [],
    ],
    [
      "is a doubt if it is empty, after one that held a provider's call",
      { world: ALL, answers: [{ text: '' }, { text: '' }], events: [told('held', 'refund', {}, { answer: {} })] },
      [empty],
    ],
    [
      "is a doubt if it is empty, beside calls that are not a provider's",
      {
        answers: [{ text: '' }],
        events: [
          asked('verify', {}, { callId: 'c1' }),
          made('verify', {}, { callId: 'c1' }),
          made('verify', {}, { callId: 'c1' }),
          told('held', 'refund'),
          asked('refund'),
        ],
      },
      [empty],
    ],
    ['is a doubt if it was aborted', { answers: [{}, { stopped: 'aborted' }] }, [half]],
    ['is no doubt if the app had read enough', { answers: [{ stopped: 'cancelled' }] }, []],
    ['is a doubt if it was given up', { wasGivenUp: true }, [half]],
    ['is no doubt if it was given up and the reply is checked', { ...checksReply, wasGivenUp: true }, []],
    [
      'is a doubt if only another question was answered',
      { hasFailed: true },
      [/^A model request failed.*\[unanswered\]$/],
    ],
    [
      'is a doubt if the reply looks like an error',
      { ...noCalls, ...error },
      [/^The agent's reply looks like an error.*\[unanswered\]$/],
    ],
    ['is no doubt if such a reply is checked', { ...checksReply, ...error }, []],
    ['is no doubt if such a reply follows a write', { ...wrote, ...error }, []],
    ['is no doubt if such a reply follows a required call', { spec: { expect: { calls: ['refund'] } }, ...error }, []],
    [
      'is no doubt if such a reply follows a blocked call',
      { world: { ...FAKES, blocked: [{ tool: 'refund' }] }, ...error },
      [],
    ],
  ])('%s', raises({}));
});

describe('a call that the world did not see', () => {
  const lacking = (remedy: string) =>
    new RegExp(`^The model called mail, a tool that the world lacks.* ${remedy}.*\\[unknown-tool\\]$`);
  const answered = (remedy: string) =>
    new RegExp(`^The model called refund, and something else answered.* ${remedy}.*\\[may-have-run\\]$`);
  const [mail, both] = [[asked('mail')], [asked('mail'), made('verify')]];
  const elsewhere = [asked('refund'), sentBack('refund', {}, 'done')];
  const mixed = { ...REAL, tools: toolsOf({ refund: {}, verify: undefined }) };

  test.each<Case>([
    ['is a doubt if nothing else is checked', { events: mail }, [lacking('Add it to the world')]],
    [
      "is a doubt under calls: 'none'",
      { spec: { expect: { calls: 'none', reply: 'Done' } }, events: mail },
      [lacking('Add it to the world')],
    ],
    ['is a doubt beside real tools', { world: mixed, events: both }, [lacking('Give it to realTools')]],
    [
      'is a doubt if only its result was seen',
      { events: [sentBack('mail', {}, 'sent')] },
      [lacking('Add it to the world')],
    ],
    ['is no doubt beside calls of fakes', { events: both }, []],
    ['is no doubt if the reply is checked', { ...checksReply, world: OBSERVED, events: mail }, []],
    [
      'is a doubt if something answered in place of a fake',
      { events: elsewhere },
      [answered("Give the agent the world's tool")],
    ],
    [
      'is a doubt if something answered in place of a real tool',
      { world: REAL, events: elsewhere },
      [answered('the very object')],
    ],
    [
      'is no doubt if a gate is expected to answer',
      { world: { ...FAKES, blocked: [{ tool: 'refund' }] }, events: elsewhere },
      [],
    ],
  ])('%s', raises({}));
});

describe('a call that the model has written as text', () => {
  const unseen = [/^An answer looks like a call that the model wrote as text.*\[may-have-run\]$/];
  const wrote = (text: string) => ({ answers: [{}, { text }, {}] });
  const none = { ...noCalls, forbid: [] };

  test.each<Case>([
    ...[
      '<|tool_call|>refund',
      '<toolcall>refund',
      '<function=refund>',
      '[TOOL_CALLS] refund',
      '{"name": "refund"}',
      '{"tool" : "refund"}',
      'Hm\nAction: refund',
      'Action : refund',
    ].map((text): Case => [`is a doubt as ${JSON.stringify(text)}`, wrote(text), unseen]),
    ['is no doubt in plain words', wrote('My next action: a refund'), []],
    ['is no doubt if no rule names its tool', wrote('<tool_call>mail'), []],
    ['is a doubt in the last answer', { answers: [{}, { text: '<tool_call>refund' }] }, unseen],
    ['is no doubt as structured output', { ...none, offered: [], answers: [{}, { text: '{"name":"A"}' }] }, []],
    ['is a doubt in any answer that was followed up', { answers: [{}, {}, { text: '<tool_call>refund' }, {}] }, unseen],
    [
      'is no doubt beside a call that the API has read',
      { answers: [{ text: '<tool_call>refund', calls: [{ name: 'refund', args: '' }] }, {}] },
      [],
    ],
    ['is no doubt if its result was seen', { events: [sentBack('refund', {}, '')] }, []],
    ['is a doubt beside other calls', { events: [asked('refund'), sentBack('verify', {}, '')] }, unseen],
    ['is no doubt for a fake, which would have seen it', { ...noCalls, world: FAKES }, []],
    ["is a doubt under calls: 'none'", none, unseen],
    ["is a doubt under calls: 'none', if no tool was offered", { ...none, offered: [] }, unseen],
    ["is no doubt under calls: 'none', if it names no tool that was offered", { ...none, offered: ['verify'] }, []],
    ['is no doubt if nothing checks calls', { forbid: [] }, []],
  ])(
    '%s',
    raises({ world: ALL, forbid: ['verify', 'refund'], offered: ['verify', 'refund'], ...wrote('<tool_call>refund') }),
  );
});

describe('a store that nothing has read', () => {
  const unread = /^A real tool ran, and nothing had read db.url or db.path, .*\[empty-check\]$/;

  test.each<Case>([
    ['is a doubt after a real tool', { world: REAL, events: [told('held', 'verify'), made('refund')] }, [unread]],
    ['is a doubt after an observed call', { world: ALL, events: [asked('refund')] }, [unread]],
    ['is no doubt after a fake', { events: [made('refund'), made('mail')] }, []],
    ['is no doubt after a call that was held', { world: ALL, events: [told('held', 'refund')] }, []],
    ['is needed for the doubt', { world: REAL, events: made('refund'), unreached: [] }, []],
  ])('%s', (_, run, doubts) => {
    expect(unreachedStores(...planAndEnd({ unreached: ['db.url', 'db.path'], ...run }))).toEqual(matching(doubts));
  });
});
