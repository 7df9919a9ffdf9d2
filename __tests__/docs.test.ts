import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { DOUBT_CODES } from '../src/util/text/doubt';
import { REPOSITORY } from './support/project';

const manual = readdirSync(join(REPOSITORY, 'docs'))
  .filter((name) => name.endsWith('.md'))
  .map((name) => `docs/${name}`);

const proseOf = (page: string) => readFileSync(join(REPOSITORY, page), 'utf8').replace(/^```[^]*?^```/gm, '');

const linksIn = (page: string) =>
  [...proseOf(page).matchAll(/\]\(([^)]+)\)/g)].map(([, link]) => link!).filter((link) => !link.startsWith('https:'));

/** As GitHub makes them from headings. */
const anchorsIn = (page: string) =>
  [...proseOf(page).matchAll(/^#+ (.+)/gm)].map(([, heading]) =>
    heading!
      .toLowerCase()
      .replace(/[^\p{L}\p{N} _-]/gu, '')
      .replaceAll(' ', '-'),
  );

test.each(['README.md', 'CHANGELOG.md', 'examples/README.md', ...manual])(
  'every link in %s leads somewhere',
  (page) => {
    const broken = linksIn(page).filter((link) => {
      const [path, anchor] = link.split('#');
      const target = path ? join(dirname(page), path) : page;
      return !existsSync(join(REPOSITORY, target)) || (anchor !== undefined && !anchorsIn(target).includes(anchor));
    });
    expect(broken).toEqual([]);
  },
);

test('the README links to every page of the manual', () => {
  expect(linksIn('README.md')).toEqual(expect.arrayContaining(manual));
});

test('the manual lists every code of a warning', () => {
  expect(DOUBT_CODES.filter((code) => !proseOf('docs/checks.md').includes(`\`${code}\``))).toEqual([]);
});
