import { hunksBetween } from '../../src/edge/model/edits/hunks';
import { describeHunks, formatStaleness } from '../../src/edge/model/edits/staleness';
import { textEdits, undoInText } from '../../src/edge/model/edits/text-edits';
import { undo } from '../../src/edge/model/edits/undo';
import { PROTOCOLS } from '../../src/edge/model/protocols';
import { randomFrom } from './simulation';

const protocolNamed = (name: string) => PROTOCOLS.find((each) => each.name === name)!;
const shown = (hunks) => describeHunks(hunks).flatMap(formatStaleness);

test('undoing all of a random edit gives the old text, and undoing a part leaves the rest', () => {
  const random = randomFrom(7);
  const pick = (items: string[]) => items[Math.floor(random() * items.length)]!;
  const LONG = 'This sentence is here to make its line a long one. '.repeat(4);
  const line = () =>
    pick([
      '',
      '',
      'Be brief.',
      'Be brief. Really.',
      '- (a) $1 *',
      'x\r',
      `${LONG}${pick(['One.', 'Two. Three.'])}`,
      `Rule ${pick([...'12345678'])}`,
    ]);
  for (let round = 0; round < 2000; round++) {
    const lines = Array.from({ length: Math.floor(random() * 9) }, line);
    const edited = lines.flatMap((each) =>
      random() < 0.7 ? [each] : random() < 0.3 ? [] : random() < 0.5 ? [line()] : [each, line()],
    );
    const [old, now] = [lines.join('\n'), [...(random() < 0.2 ? [line()] : []), ...edited].join('\n')];
    const edits = textEdits(old, now);
    expect([old, now, undoInText(now, [...edits, ...edits])]).toEqual([old, now, old]);
    const some = edits.filter(() => random() < 0.5);
    const length = some.reduce((sum, { before, after }) => sum + before.length - after.length, now.length);
    expect(undoInText(now, some).length).toBe(Math.max(0, length));
  }
});

test('an edit is found where a prompt has grown, and not in another prompt', () => {
  const edits = textEdits(
    'You sell kettles, and nothing else.\nAsk first.',
    'You sell kettles, and nothing else.\nAct at once.',
  );
  expect(undoInText('Memo\nMemo\nYou sell kettles, and nothing else.\nAct at once.', edits)).toMatch(
    /^Memo.*else.\nAsk first.$/s,
  );
  expect(undoInText('Write a title.\nAct at once.\nBe brief.', edits)).toBe('Write a title.\nAct at once.\nBe brief.');
});

test('what a mask hides in an edited line is taken from the request', () => {
  const edits = textEdits('Today is [masked]. Ask first.', 'Today is [masked]. Act at once.');
  expect(undoInText('Today is 4 May. Act at once.', edits)).toBe('Today is 4 May. Ask first.');
  expect(undoInText('Act on 4 May 2020', textEdits('Ask on [masked]', 'Act on [masked]'))).toBe('Ask on 4 May 2020');
});

const talk = [{ role: 'user', content: 'Hi' }];
const fn = (description: string) => ({ name: 'refund', description });
const BODIES: Record<string, (prompt: string, description: string) => object> = {
  'chat-completions': (content, text) => ({
    messages: [{ role: 'developer', content }, ...talk],
    tools: [{ function: fn(text) }],
  }),
  responses: (instructions, text) => ({ instructions, input: 'Hi', tools: [{ type: 'function', ...fn(text) }] }),
  'anthropic-messages': (prompt, text) => ({
    system: [{ type: 'text', text: prompt }],
    messages: talk,
    tools: [fn(text)],
  }),
  gemini: (prompt, text) => ({
    systemInstruction: { parts: [{ text: prompt }] },
    contents: [],
    tools: [{ functionDeclarations: [fn(text)] }],
  }),
  'bedrock-converse': (prompt, text) => ({
    system: [{ text: prompt }],
    messages: talk,
    toolConfig: { tools: [{ toolSpec: fn(text) }] },
  }),
  'vercel-gateway': (content, text) => ({
    prompt: [{ role: 'system', content }, ...talk],
    tools: [{ type: 'function', ...fn(text) }],
  }),
  'ollama-chat': (content, text) => ({
    messages: [{ role: 'system', content }, ...talk],
    tools: [{ function: fn(text) }],
  }),
};

test.each(Object.entries(BODIES))('in %s, each kind of edit is told apart, and undone', (name, bodyOf) => {
  const protocol = protocolNamed(name);
  const old = { model: 'a', top_p: 1, ...bodyOf('One\nTwo', 'Pays') };
  const body = { model: 'b', temperature: 2, ...bodyOf('One\nTwo\nThree\nFour', 'Pays twice') };
  const hunks = hunksBetween(protocol, old, body);
  expect(shown(hunks)).toEqual([
    ...['In the model:', '- "a"', '+ "b"'],
    ...['In the instructions:', '+ 3 │ Three', '+ 4 │ Four'],
    ...[
      'In the description of refund:',
      '- 1 │ Pays',
      '+ 1 │ Pays twice',
      'In the option top_p:',
      '- 1',
      'In the option temperature:',
      '+ 2',
    ],
  ]);
  expect(hunks.filter(({ undoable }) => !undoable)).toEqual([]);
  expect(undo({ protocol, body, sent: body }, hunks)).toEqual(old);
  expect(
    undo(
      { protocol, body, sent: body },
      hunks.filter(({ text }) => text?.after === '\nThree'),
    ),
  ).toEqual({ ...body, ...bodyOf('One\nTwo\nFour', 'Pays twice') });
  expect(undo({ protocol, body: old, sent: old }, hunks)).toBeUndefined();
});

describe('in a chat', () => {
  const protocol = protocolNamed('chat-completions');
  const tool = (name: string, parameters = {}) => ({ function: { name, parameters } });
  const system = { role: 'system', content: 'Be brief.' };
  const base = { model: 'm', messages: [system, ...talk], tools: [tool('a'), tool('b')] };

  test.each([
    ['an added tool', { tools: [tool('c'), ...base.tools] }, ['In the tools:', '+ c']],
    ['instructions that are gone', { messages: talk }, ['In the instructions:', '- "Be brief."']],
  ])('%s can be undone', (_, change, lines) => {
    const body = { ...base, ...change };
    const hunks = hunksBetween(protocol, base, body);
    expect([shown(hunks), hunks[0]!.undoable, undo({ protocol, body, sent: body }, hunks)]).toEqual([
      lines,
      true,
      base,
    ]);
  });

  test.each([
    ['a removed tool', { tools: [tool('a')] }],
    ['a schema', { tools: [tool('a', { required: ['id'] }), tool('b')] }],
    ['the order of tools', { tools: [tool('b'), tool('a')] }],
    ['streaming', { stream: true }],
    ['a value that a mask hides', { user: '[masked]' }],
  ])('%s cannot', (_, change) => {
    expect(hunksBetween(protocol, base, { ...base, ...change })).toMatchObject([{ undoable: false }]);
  });

  test('nor can a model that is named in the address', () => {
    const { model: _, ...sent } = base;
    expect(hunksBetween(protocol, base, { ...base, model: 'n' }, sent)).toMatchObject([{ undoable: false }]);
  });

  test("an option that was removed is not given to a judge's request", () => {
    const judging = { model: 'm', messages: talk };
    expect(
      undo({ protocol, body: judging, sent: judging }, hunksBetween(protocol, { ...base, seed: 1 }, base)),
    ).toBeUndefined();
  });

  test('in a paragraph, the sentence is shown, and in a long sentence the words', () => {
    const of = (content: string) => ({ messages: [{ role: 'system', content }] });
    const [sentences, words] = ['Be kind. '.repeat(50), 'very '.repeat(100)];
    expect(shown(hunksBetween(protocol, of(`${sentences}Ask.`), of(`${sentences}Act.`))).slice(1)).toEqual([
      '- 1 │ … Ask.',
      '+ 1 │ … Act.',
    ]);
    expect(shown(hunksBetween(protocol, of(`${words}old`), of(`${words}new`)))[2]).toMatch(
      /^\+ 1 │ … (very ){1,9}new$/,
    );
  });
});

test.each(['First.\nYou sell kettles.', 'You sell kettles.\nLast.'])(
  'a line that is gone from %j is not put in another prompt',
  (old) => {
    expect(undoInText('Be careful.', textEdits(old, 'You sell kettles.'))).toBe('Be careful.');
  },
);
