import { placeIn, splitStatements } from '../../src/edge/stores/scripts/split-statements';

const BOTH = [
  `select ';', 'it''s;'`,
  `select 1 as "a;""b"`,
  'select 1 -- one;\n + 2',
  'select /* ; */ 1',
  `select '\\'`,
  `select '--', '/*'`,
];
const OWN = {
  postgres: [
    `select E'\\';', e'\\\\'`,
    `select E'it''s\\';'`,
    'select $$;$$, $a$ $$; $a$, $1',
    'select a$b$ from t',
    'select /* /* ; */ ; */ 1',
    `select date'\\'`,
    'select a[1] from t',
    'create rule r as on insert to t do (select 1; select 2)',
    'create or replace function f() returns int begin atomic select case when true then 1 end; select t.end from t; end',
    'begin',
    'copy t to stdout',
  ],
  sqlite: [
    'select [a;b], `c;d` from t',
    'select /* /* ; */ 1',
    'select $a$',
    'create temp trigger t after insert on a begin update b set c = case when new.end then 1 end; delete from d; end',
    'begin',
  ],
};

describe.each(['postgres', 'sqlite'] as const)('%s', (dialect) => {
  test.each([...BOTH, ...OWN[dialect]])('%s is one statement', (sql) => {
    const script = `-- first;\r\n;${sql};\n/* ; */ select 2`;
    expect(splitStatements(script, dialect)).toEqual([
      { text: sql, at: 12 },
      { text: 'select 2', at: script.length - 8 },
    ]);
  });

  test.each([`select ';`, 'select /* ;', 'select (;'])('%s, which never ends, is left to the database', (sql) => {
    expect(splitStatements(sql, dialect)).toEqual([{ text: sql, at: 0 }]);
  });
});

test.each(['\n', '\r\n'])('the rows of a COPY are no SQL, with lines that end in %j', (end) => {
  const lines = [
    '\\restrict x',
    'COPY t (a) FROM stdin;',
    `it's; \\.`,
    '\\.x',
    '\\.',
    'COPY u FROM stdin;',
    '\\.',
    'end',
  ];
  expect(splitStatements(lines.join(end), 'postgres')).toMatchObject([
    { text: '\\restrict x', isCommand: true },
    { text: 'COPY t (a) FROM stdin', copied: `it's; \\.${end}\\.x${end}` },
    { text: 'COPY u FROM stdin', copied: '' },
    { text: 'end' },
  ]);
});

test('a place is its line, whatever ends the lines', () => {
  expect(placeIn({ name: 'a.sql', text: 'a\r\nb\rc\n  select oops \nd' }, 16)).toBe(
    ', in line 4 of a.sql: "select oops"',
  );
});
