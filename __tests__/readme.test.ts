import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Project, REPOSITORY } from './support/project';

const readme = readFileSync(join(REPOSITORY, 'README.md'), 'utf8');
const firstBlock = (language: string) => readme.split(`\`\`\`${language}\n`)[1]!.split('```')[0]!;

const agent = (secondTimeToo: boolean) => `
  let started = 0;
  export async function supportAgent(request, tools) {
    const repeats = ++started === 2 && ${secondTimeToo};
    const { id: orderId } = await tools.get_order({ orderId: request.slice(-3) });
    await tools.create_return({ orderId });
    if (repeats) await tools.create_return({ orderId });
    return 'Your return is open.';
  }`;

test("the README's scenario passes with a sound agent, and fails with the README's message", async () => {
  const project = new Project({ 'returns.test.ts': firstBlock('ts'), 'support-agent.ts': agent(false) });
  const sound = await project.jest();
  expect(sound.output).toContain('1/1 scenarios passed');
  expect(sound.code).toBe(0);

  project.write({ 'support-agent.ts': agent(true) });
  const faulty = await project.jest();
  const withoutNeighbouringCode = faulty.output.replace(/^ +\d* \|.*\n/gm, '').replace(/^ {2}/gm, '');
  expect(withoutNeighbouringCode).toContain(firstBlock('text'));
  expect(faulty.code).toBe(1);
});
