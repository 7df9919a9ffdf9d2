import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { defineWorld, type Run, type Server } from '../../src/index';
import { play } from '../model/stage';

export const FIXTURES = join(__dirname, 'fixtures');

/** A folder of the developer's, which lasts as long as the test file. */
export const realFolder = mkdtempSync(join(tmpdir(), 'real-'));
afterAll(() => rmSync(realFolder, { recursive: true }));

/** Each test file has its own command, so that files do not wait for each other's copies. */
export const COMMAND = `node app.js ${basename(expect.getState().testPath!)}`;

export const appWith = (server: object = {}, world: object = {}): any =>
  defineWorld({ server: { command: COMMAND, cwd: FIXTURES, ...server }, ...world });

export const send = (server: Server, code: string) => server.fetch('/', { method: 'POST', body: code });

/** Plays runs in which the app runs this code for a request. */
export async function asking(world: unknown, code: string, spec: object = {}, mode?: any, more?: any) {
  const agent = ({ server }: Run) => send(server, code);
  const played = await play({ world, agent, idleOk: true, expect: { changes: {} }, ...spec }, mode, more);
  return { ...played, replies: played.runs.map(({ reply }) => reply) };
}

export const acts = (code: string) => [{ calls: [{ name: 'act', args: { code } }] }, { say: 'Done.' }];
export const pays = (path = '/refunds') =>
  `fetch('https://pay.example.com${path}', { method: 'POST', body: '{"amount":4}' })`;
export const paid = (...paths: string[]) => ({
  changes: { pay: { sent: { created: paths.map((path) => ({ path })) } } },
});
