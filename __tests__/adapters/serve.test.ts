import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { KEY, projectWith, providerAt } from './support';

test("an address is one run's alone, closes with it, and keeps the key from the child", async () => {
  const keys: unknown[] = [];
  const provider = createServer(({ headers: { authorization } }, response) => {
    keys.push(authorization);
    response.writeHead(401).end(JSON.stringify({ error: { message: `Wrong key: ${authorization}` } }));
  });
  await once(provider.listen(0, '127.0.0.1'), 'listening');
  const project = projectWith('served.ts');
  const { output } = await project.jest([], providerAt(`http://127.0.0.1:${(provider.address() as AddressInfo).port}`));
  provider.close();

  const findings = project.results().scenarios.map(({ title, runs }) => [title, runs.flatMap((run) => run.findings)]);
  expect(Object.fromEntries(findings)).toMatchObject({
    isolated: [],
    guarded: [],
    'timed out': [{ kind: 'timeout' }],
    closed: [],
    'refused key': [{ kind: 'provider' }],
  });
  expect(keys).toEqual([`Bearer ${KEY}`]);
  expect(output).toMatch(/The child heard .*Wrong key/);
  expect(output).not.toContain(KEY);
});
