import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Project } from '../../__tests__/support/project';
import { time } from './measure';

/** A user's project with the files of one folder of bench/fixtures. */
export function projectFrom(fixture: string): Project {
  const folder = join(__dirname, '../fixtures', fixture);
  return new Project(Object.fromEntries(readdirSync(folder).map((file) => [file, readFileSync(join(folder, file))])));
}

/** The wall time of a whole Jest process, in which exactly `tests` tests must pass. */
export function timeJest(project: Project, args: string[], tests: number, env?: Record<string, string>) {
  return time(async () => {
    const { code, output } = await project.jest(['--runInBand', ...args], env);
    expect({ code, output }).toEqual({
      code: 0,
      output: expect.stringMatching(`Tests: +${tests} passed, ${tests} total`),
    });
  });
}
