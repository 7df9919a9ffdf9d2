import { Project, type Finished } from '../support/project';

export const projectOf = (files: Record<string, unknown>) =>
  new Project(
    Object.fromEntries(
      Object.entries(files).map(([name, content]) => [
        name,
        typeof content === 'string' ? content : JSON.stringify(content),
      ]),
    ),
  );

export function expectPassed({ code, output }: Finished, tests: number): void {
  if (code !== 0) throw new Error(output);
  expect(output).toMatch(`${tests} passed, ${tests} total`);
}
