import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { code, list, quote, section, table, type Block } from '../../src/report/document/document';
import { printMarkdown } from '../../src/report/document/markdown';
import { printBlocks, printTerminal } from '../../src/report/document/terminal';
import { describeExploration } from '../../src/report/subjects/exploration';
import { describeReview } from '../../src/report/subjects/review';
import { withEveryText } from '../page/fixtures';

const markdownOf = (...blocks: Block[]) =>
  printMarkdown({ title: 'Title', verdict: 'Verdict', figures: [], blocks }).slice(1);
const sample = (name: string) => JSON.parse(readFileSync(join(__dirname, `../formats/${name}-v1.json`), 'utf8'));

describe('Markdown', () => {
  test('no text can close its code or its cell', () => {
    expect(markdownOf(quote('`a``'), code(['```', 'a']), table('', ['a'], [['b|c'], [quote('c\\|d')]]))).toEqual([
      '``` `a`` ```',
      '````text\n```\na\n````',
      '| a |\n| --- |\n| b\\|c |\n| `c\\\\u007cd` |',
    ]);
  });

  test.each([
    '<img src=x>',
    '[a](b)',
    '@someone',
    'a@b.example',
    '#12',
    '_a_',
    '*a*',
    'https://a',
    'www.a.example',
    '$a$',
    '&lt;',
  ])('%s is code, even where a subject did not quote it', (text) => expect(markdownOf(text)).toEqual([`\`${text}\``]));

  test.each(['pass@k: 1', 'AGENT_SCENARIOS_MODE=refresh', 'p < 0.001'])('%s stays plain', (text) =>
    expect(markdownOf(text)).toEqual([text]),
  );

  test('a heading stays with its first paragraph, so that a cut leaves none alone', () => {
    expect(markdownOf(section('Heading', ['one', 'two']))).toEqual(['### Heading\n\none', 'two']);
  });
});

describe('the terminal', () => {
  test('parts that join into a command are escaped, and so is a line break', () => {
    expect(printBlocks([[quote(':'), quote(':error::a')], 'a\nb'])).toBe('\\::error::a\n\na\\nb');
  });

  test('lists and tables are cut short and say so, but not in Markdown', () => {
    const blocks = [
      list(['a', 'b', 'c'], 1),
      table(
        '',
        ['Runs', 'Name'],
        [
          ['10', 'a'],
          ['9', 'b'],
          ['8', 'c'],
        ],
        2,
      ),
    ];
    expect(printBlocks(blocks).split('\n')).toEqual([
      'a',
      '… and 2 more, in the report',
      '',
      'Runs   Name',
      '  10   a',
      '   9   b',
      '… and 1 more, in the report',
    ]);
    expect(markdownOf(...blocks).join()).toMatch(/- c,.*\| 8 \| c \|$/s);
  });

  test('code that is there to be copied is never cut', () => {
    const long = 'x'.repeat(3000);
    expect([printBlocks([code([long], 'js')]), printBlocks([code([long])]).length]).toEqual([long, 400]);
    expect(markdownOf(code([long], 'js'))[0]).toContain(long);
  });
});

test('a section with nothing in it is left out', () => {
  const empty = section('Heading', [list([false]), table('', ['a'], []), code([])]);
  expect([printBlocks([empty, 'a']), markdownOf(empty)]).toEqual(['a', []]);
});

test('a review lists the gravest first, and ends in its verdict', () => {
  expect(printTerminal(describeReview(sample('review')))).toMatch(
    /^● Break a rule: [^]*\n● Worse: lazy[^]*\n● End otherwise: [^]*\nThe agent got worse in 2 of 6 stale scenarios\.$/,
  );
});

describe.each([
  ['review', describeReview],
  ['explore', describeExploration],
])('hostile text in every field of %s.json', (name, describe) => {
  const hostile = ' <img src=x> @x\n::error::x\n# x \u001b[2J ```';
  const document = describe(withEveryText(sample(name), hostile));

  test('forges nothing in the terminal', () => {
    expect(printTerminal(document)).toContain('<img src=x>');
    expect(printTerminal(document)).not.toMatch(/^\s*::|[^\P{Cc}\n]/mu);
  });

  test('is all inside code in Markdown', () => {
    const markdown = printMarkdown(document).join('\n\n');
    const outside = markdown.replace(/^(`{3,})\w+\n[^]*?\n\1$/gm, '').replace(/(?<!`)(`+)(?!`).*?(?<!`)\1(?!`)/g, '');
    expect(markdown).toContain('<img src=x>');
    expect(outside).not.toMatch(/<img|@x|`/);
  });
});
