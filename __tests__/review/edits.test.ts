import { distinctEdits, findEdit, type Edit } from '../../src/edge/model/edits/edit';
import { talkOf } from '../../src/edge/model/edits/setup';
import { describeHunks, formatStaleness } from '../../src/edge/model/edits/staleness';
import { undo } from '../../src/edge/model/edits/undo';
import { PROTOCOLS } from '../../src/edge/model/protocols';
import { compileMasks } from '../../src/edge/model/recording/mask';
import { randomFrom } from './simulation';

/** What a replay learns from these pairs of a recorded request and today's, and a way to undo it in a later request. */
function learn(api: string, pairs: [old: any, now: any][], masks: (RegExp | string)[] = []) {
  const [protocol, hide] = [PROTOCOLS.find(({ name }) => name === api)!, compileMasks(masks)];
  const editOf = ([old, now]): Edit =>
    findEdit({ protocol, sent: now }, [{ recorded: hide(old), old: hide(old), now: hide(now) }])!.edit;
  const edits = distinctEdits(pairs.map(editOf));
  const hunks = edits.flatMap((edit) => edit.hunks);
  return {
    hunks,
    shown: describeHunks(hunks).flatMap(formatStaleness),
    undone: (body, some = hunks.filter(({ undoable }) => undoable)) =>
      undo({ protocol, body, sent: body }, edits, new Set(some.map(({ id }) => id)), hide),
  };
}

const talk = [{ role: 'user', content: 'Hi' }];
const fn = (description: string) => ({ name: 'refund', description });
const said = (role: string, texts: string[]) => texts.map((content) => ({ role, content }));
const blocks = (texts: string[]) => texts.map((text) => ({ text }));

/** For each API, a request whose instructions are these texts. */
const BODIES: Record<string, (texts: string[], description: string) => object> = {
  'chat-completions': (texts, text) => ({
    messages: [...said('developer', texts.slice(0, 2)), ...talk, ...said('system', texts.slice(2))],
    tools: [{ function: fn(text) }],
  }),
  responses: ([instructions, ...texts], text) => ({
    instructions,
    input: [...said('developer', texts), ...talk],
    tools: [{ type: 'function', ...fn(text) }],
  }),
  'anthropic-messages': (texts, text) => ({
    system: texts[1] ? texts.map((text) => ({ type: 'text', text, cache_control: { type: 'ephemeral' } })) : texts[0],
    messages: talk,
    tools: [fn(text)],
  }),
  gemini: (texts, text) => ({
    systemInstruction: texts.length > 0 ? { role: 'user', parts: blocks(texts) } : undefined,
    contents: [],
    tools: [{ functionDeclarations: [fn(text)] }],
  }),
  'gemini-interactions': (texts, text) => ({
    system_instruction: texts.length > 0 ? texts.join('\n') : undefined,
    input: 'Hi',
    tools: [{ type: 'function', ...fn(text) }],
  }),
  'bedrock-converse': (texts, text) => ({
    system: [...blocks(texts), { cachePoint: { type: 'default' } }],
    messages: talk,
    toolConfig: { tools: [{ toolSpec: fn(text) }] },
  }),
  'vercel-gateway': (texts, text) => ({
    prompt: [...said('system', texts), ...talk],
    tools: [{ type: 'function', ...fn(text) }],
  }),
  'ollama-chat': (texts, text) => ({ messages: [...said('system', texts), ...talk], tools: [{ function: fn(text) }] }),
};
const bodyOf = (api: string, texts: string[], description = 'Pays', fields = {}) =>
  JSON.parse(JSON.stringify({ ...fields, ...BODIES[api]!(texts, description) }));

test('of prompts that share lines, undoing all of a random edit gives each recorded request, byte for byte', () => {
  const random = randomFrom(7);
  const upTo = (most: number) => Math.floor(random() * (most + 1));
  const pick = <T>(items: T[]) => items[upTo(items.length - 1)]!;
  const LONG = 'This sentence is here to make its line a long one. '.repeat(4);
  const LINES = ['', '', ' ', 'Be brief.', 'Be brief. Really.', '- (a) $1 *', 'x\r', `${LONG}One.`, `${LONG}Two. Ok.`];
  const line = () => (random() < 0.6 ? pick(LINES) : `Rule ${upTo(7)}`);
  const edited = (lines: string[]) =>
    lines.flatMap((each) => (random() < 0.7 ? [each] : pick([[], [line()], [each, line()], [pick(lines), each]])));
  function textsOf(lines: string[]): string[] {
    const [texts, ending] = [[[]] as string[][], pick(['\n', '\n', '\r\n'])];
    for (const each of lines) {
      if (random() < 0.12) texts.push([]);
      texts.at(-1)!.push(each);
    }
    return texts.filter((text) => text.length > 0).map((text) => text.join(ending));
  }

  for (let round = 0; round < Number(process.env.PROPERTY_RUNS ?? 150); round++) {
    const [api, shared] = [pick(Object.keys(BODIES)), Array.from({ length: upTo(7) }, line)];
    const pairs = ['a', 'b', 'c'].map((name) => {
      const lines = edited(shared).toSpliced(upTo(7), 0, `You are ${name}.`);
      const now = edited(lines);
      const description = () => `Tool of ${name}\n${edited(shared).join('\n')}`;
      return [lines, now].map((each) => bodyOf(api, textsOf(each), description(), { model: 'm' })) as [any, any];
    });
    const { hunks, undone } = learn(api, pairs);
    expect(hunks.filter(({ undoable }) => !undoable)).toEqual([]);
    for (const [old, now] of pairs) {
      const { body = now, doubt } = undone(now);
      expect([JSON.stringify(body), doubt]).toEqual([JSON.stringify(old), undefined]);

      // Undoing a part changes just those lines.
      const own = learn(api, [[old, now]]);
      const ids = own.hunks.filter(() => random() < 0.5).map(({ id }) => id);
      const some = own.hunks.filter(({ id }) => ids.includes(id));
      const rulesIn = (value: unknown): string[] => JSON.stringify(value).match(/Rule \d/g) ?? [];
      const side = (key: 'old' | 'now') => rulesIn(some.map(({ lines }) => lines?.[key]?.text));
      expect([...rulesIn(own.undone(now, some).body ?? now), ...side('now')].sort()).toEqual(
        [...rulesIn(now), ...side('old')].sort(),
      );
    }
  }
});

test.each(Object.keys(BODIES))('in %s, each kind of edit is told apart, and undone alone', (api) => {
  const old = bodyOf(api, ['One\nTwo'], 'Pays', { model: 'a', top_p: 1 });
  const fields = { model: 'b', temperature: 2 };
  const now = bodyOf(api, ['One\nTwo\nThree\nFour'], 'Pays twice', fields);
  const { hunks, shown, undone } = learn(api, [[old, now]]);
  expect(shown).toEqual([
    ...['In the model:', '- "a"', '+ "b"'],
    ...['In the instructions:', '+ 3 │ Three', '+ 4 │ Four'],
    ...['In the description of refund:', '- 1 │ Pays', '+ 1 │ Pays twice'],
    ...['In the option top_p:', '- 1', 'In the option temperature:', '+ 2'],
  ]);
  expect(undone(now)).toEqual({ body: old });
  const three = hunks.filter(({ lines }) => lines?.now?.text === 'Three');
  expect(undone(now, three)).toEqual({ body: bodyOf(api, ['One\nTwo\nFour'], 'Pays twice', fields) });
  expect(undone(old)).toEqual({ doubt: expect.stringContaining('like none in the recording') });
});

const CHAT = 'chat-completions';
const chat = (...texts: string[]) => ({ model: 'm', messages: [...said('system', texts), ...talk] });

describe('in a chat', () => {
  const tool = (name: string, parameters = {}) => ({ function: { name, parameters } });
  const base = { ...chat('Ask.\nAct.\nSmile.'), tools: [tool('a'), tool('b')] };
  const [system] = base.messages;

  test.each([
    ['an added tool', { tools: [tool('c'), ...base.tools] }, ['In the tools:', '+ c']],
    [
      'a removed system message',
      { messages: talk },
      ['In the instructions:', '- 1 │ Ask.', '- 2 │ Act.', '- 3 │ Smile.'],
    ],
    [
      'a mark for the cache, on a tool',
      { tools: [tool('a'), { ...tool('b'), cache_control: 'on' }] },
      ['In the cache_control of b:', '+ "on"'],
    ],
    ['a second system message', chat(system!.content, 'Rush.'), ['In the instructions:', '+ 1 │ Rush.']],
    ['a moved line', chat('Act.\nSmile.\nAsk.'), ['In the instructions:', '- 1 │ Ask.', '+ 3 │ Ask.']],
    ['CRLF', chat('Ask.\r\nAct.\r\nSmile.'), ['In the line breaks of the instructions:', '- "\\n"', '+ "\\r\\n"']],
    [
      'another role, in another place',
      { messages: [...talk, { ...system, role: 'developer' }] },
      [
        'In the form of the instructions:',
        '- messages: {"at":0,"message":{"role":"system","content":"(3 lines)"}}',
        '+ messages: {"at":"last","message":{"role":"developer","content":"(3 lines)"}}',
      ],
    ],
  ])('%s can be undone', (_, change, lines) => {
    const now = { ...base, ...change };
    const { shown, undone } = learn(CHAT, [[base, now]]);
    expect([shown, undone(now)]).toEqual([lines, { body: base }]);
  });

  test.each([
    ['a removed tool', { tools: [tool('a')] }],
    ['a schema', { tools: [tool('a', { required: ['id'] }), tool('b')] }],
    ['the order of tools', { tools: [tool('b'), tool('a')] }],
    ['streaming', { stream: true }],
    ['a value that a mask hides', { user: '[masked]' }],
    ['the id of a conversation', { conversation: 'other' }],
  ])('%s cannot', (_, change) => {
    expect(learn(CHAT, [[base, { ...base, ...change }]]).hunks).toMatchObject([{ undoable: false }]);
  });

  test('nor can a model that is named in the address, which is not put in the body', () => {
    const protocol = PROTOCOLS.find(({ name }) => name === CHAT)!;
    const { model: _, ...sent } = chat('Act.');
    const [old, now] = [chat('Ask.'), { ...sent, model: 'n' }];
    const { edit } = findEdit({ protocol, sent }, [{ recorded: old, old, now }])!;
    expect(edit.hunks.map(({ undoable }) => undoable)).toEqual([true, false]);
    expect(undo({ protocol, body: now, sent }, [edit], new Set([edit.hunks[0]!.id]), (body) => body)).toEqual({
      body: { messages: old.messages },
    });
  });

  test('in a paragraph, the sentence is shown, in a long sentence the words, and of a blamed one all', () => {
    const [sentences, words] = ['Be kind. '.repeat(50), 'very '.repeat(100)];
    const editOf = (lead: string) => learn(CHAT, [[chat(`${lead}Ask.`), chat(`${lead}Act.`)]]);
    expect(editOf(sentences).shown.slice(1)).toEqual(['- 1 │ … Ask.', '+ 1 │ … Act.']);
    expect(editOf(words).shown[2]).toMatch(/^\+ 1 │ … (very ){1,9}Act\.$/);
    const [{ lines }] = describeHunks(editOf(words).hunks, true) as [any];
    expect(lines.join('').replace(/[+-] 1 │ /g, '')).toBe(`${words}Ask.${words}Act.`);
  });

  test('a line that is added among reworded ones stands alone', () => {
    const rules = Array.from({ length: 45 }, (_, at) => `Rule ${at} of the shop holds.`);
    const restyled = rules.map((rule) => `- **${rule.toUpperCase()}** Always.`).toSpliced(20, 0, '- The shop pays.');
    const { hunks } = learn(CHAT, [[chat(rules.join('\n\n')), chat(restyled.join('\n\n'))]]);
    const pairs = hunks.flatMap(({ lines }) => (lines!.now!.text ? [[lines!.old?.text, lines!.now!.text]] : []));
    expect(pairs).toEqual(restyled.map((line, at) => [rules.toSpliced(20, 0, undefined!)[at], line]));
  });
});

test('a developer message is undone where it turned a text for input into a list, or back', () => {
  const [plain, listed] = [{ input: 'Hi' }, { input: [...said('developer', ['Rush.']), ...talk] }];
  const protocol = PROTOCOLS.find(({ name }) => name === 'responses')!;
  expect(talkOf(protocol, plain)).toEqual(talkOf(protocol, listed));
  expect(learn('responses', [[plain, listed]]).undone(listed)).toEqual({ body: { input: talk } });
  expect(learn('responses', [[listed, plain]]).undone(plain)).toEqual({ body: listed });
  const told = (instructions: string) => ({ ...plain, instructions });
  expect(learn('responses', [[told('Ask.'), told('Act.')]]).undone(told('Act.'))).toEqual({ body: told('Ask.') });
});

describe('values that vary', () => {
  const DATE = [/\d+ May/];

  test('a masked value is taken from the request, in a kept, a reworded and a moved line', () => {
    const old = (a, b, c) => ({ ...chat(`From ${a}\nOne\nAsk on ${b}.\nTwo\nUntil ${c}`), user: a });
    const now = (a, b, c) => ({ ...chat(`One\nAct on ${b}.\nTwo\nUntil ${c}\nFrom ${a}`), user: a });
    const { undone } = learn(
      CHAT,
      [[old('1 May', '2 May', '3 May'), now('4 May', '5 May', '6 May')]],
      [...DATE, 'user'],
    );
    expect(undone(now('7 May', '8 May', '9 May'))).toEqual({ body: old('7 May', '8 May', '9 May') });
    expect(undone(now('7 May', 'no day', '9 May')).doubt).toMatch(/like none.*\+ 2 │ Act on no day/);
  });

  test('a removed line that held one cannot be undone', () => {
    expect(learn(CHAT, [[chat('Ask.\nIt is 1 May.'), chat('Ask.')]], DATE).hunks).toMatchObject([{ undoable: false }]);
  });

  test('an undone request that is not the recorded one is not trusted', () => {
    const [old, now] = [chat('On 1 May, ask for #4.'), chat('For #4, act on 1 May.')];
    expect(learn(CHAT, [[old, now]], [...DATE, /(?<=#)\d/]).undone(now).doubt).toContain('is not the recorded one');
  });

  test('a word that the replay has renamed may be any other', () => {
    const protocol = PROTOCOLS.find(({ name }) => name === CHAT)!;
    const of = (id: string, verb: string) => chat(`You serve ${id}.\n${verb} for ${id}.`);
    const [recorded, old, now] = [of('u_111', 'Ask'), of('u_222', 'Ask'), of('u_222', 'Act')];
    const [{ edit }, body] = [findEdit({ protocol, sent: now }, [{ recorded, old, now }])!, of('u_333', 'Act')];
    expect(undo({ protocol, body, sent: body }, [edit], new Set([edit.hunks[0]!.id]), (each) => each)).toEqual({
      body: of('u_333', 'Ask'),
    });
  });

  test('the id of the last response is kept', () => {
    const of = (text: string, id: string) => bodyOf('responses', [text], 'Pays', { previous_response_id: id });
    const { undone } = learn('responses', [[of('Ask.', 'r1'), of('Act.', 'r1')]]);
    expect(undone(of('Act.', 'r2'))).toEqual({ body: of('Ask.', 'r2') });
  });
});

test('two prompts that an edit has made equal are told apart by their conversations, or not at all', () => {
  const of = (prompt: string, task: string) => ({ messages: [...said('system', [prompt]), ...said('user', [task])] });
  const { undone } = learn(CHAT, [
    [of('Ask.', 'Refund'), of('Act.', 'Refund')],
    [of('Act.', 'Mail'), of('Act.', 'Mail')],
  ]);
  expect(['Refund', 'Mail', 'Other'].map((task) => undone(of('Act.', task)))).toEqual([
    { body: of('Ask.', 'Refund') },
    {},
    { doubt: expect.stringContaining('could have had either') },
  ]);
});
