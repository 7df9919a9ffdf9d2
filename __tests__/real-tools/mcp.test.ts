import { CLIENT, logOf, making, toldOf } from './support';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { InMemoryTransport } from '@modelcontextprotocol/sdk/inMemory.js';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import OpenAI from 'openai';
import { mcpServer, realTools } from '../../src/sdk/mcp';
import { defineWorld, openaiAgent } from '../../src/index';
import { folderStore } from '../../src/edge/stores';
import { isRunning } from '../../src/util/text/processes';
import { asksFor, says } from '../model/provider';
import { newClient, play, provider } from '../model/stage';

const SERVER = require.resolve('@modelcontextprotocol/server-filesystem/dist/index.js');
const files = folderStore({ files: { 'a.txt': 'one\ntwo\n' } });
const world = defineWorld({
  stores: { files },
  tools: realTools(() => ({ command: process.execPath, args: [SERVER, files.path] }), {
    real: 'all',
    fake: { move_file: () => 'Not moved.' },
  }),
});
const agent = openaiAgent({ model: 'm', client: new OpenAI(CLIENT) });

test("the official filesystem server works on each run's own folder", async () => {
  const script = ({ number }: any) =>
    making(
      ['edit_file', { path: `${files.path}/a.txt`, edits: [{ oldText: 'two', newText: `run ${number}` }] }],
      ['move_file', { source: 'a.txt', destination: 'b.txt' }],
      ['read_text_file', { path: 'missing.txt' }],
      ['read_text_file', { path: 'a.txt' }],
    );
  const changes = { files: { updated: { 'a.txt': expect.stringMatching(/^one\nrun \d\n$/) } } };
  const result = await play({ world, agent, script, runs: 2, expect: { changes } });
  expect([result.text, logOf(result)]).toEqual([
    '',
    ['edit_file ok', 'move_file ok', 'read_text_file error', 'read_text_file ok'],
  ]);
  expect(toldOf(result)?.slice(1)).toEqual(['Not moved.', expect.stringContaining('ENOENT'), 'one\nrun 1\n']);
});

test("an MCP client gets the server's own listing and results", async () => {
  const created = await world.create();
  const [near, far] = InMemoryTransport.createLinkedPair();
  await mcpServer(created).connect(far);
  const client = new Client({ name: 'test', version: '1' });
  await client.connect(near);
  expect((await client.listTools()).tools.find(({ name }) => name === 'write_file')).toMatchObject({
    annotations: { destructiveHint: true },
    outputSchema: { type: 'object' },
  });
  const call = (name: string, args: any) => client.callTool({ name, arguments: args });
  expect(await call('read_text_file', { path: 'a.txt' })).toMatchObject({
    structuredContent: { content: 'one\ntwo\n' },
  });
  expect(await call('move_file', { source: 'a', destination: 'b' })).toMatchObject({ isError: false });
  expect(await call('read_text_file', { path: 'no' })).toMatchObject({
    isError: true,
    content: [{ text: expect.stringMatching(/^ENOENT/) }],
  });
});

test("a replay has its own folder's path in place of the recorded one", async () => {
  provider.handler = ({ messages }) => {
    const folder = messages[2]?.content.split('\n')[1];
    const write = JSON.stringify({ path: `${folder}/b.txt`, content: 'b' });
    return messages.length === 1
      ? asksFor('list_allowed_directories')
      : messages.length === 3
        ? asksFor('write_file', write)
        : says('Done.');
  };
  const spec = {
    world,
    agent: openaiAgent({ model: 'm', client: newClient() }),
    expect: { changes: { files: { created: { 'b.txt': 'b' } } } },
  };
  expect([(await play(spec, 'record')).text, provider.takeCount()]).toEqual(['', 3]);
  expect([(await play(spec, 'replay')).text, provider.takeCount()]).toEqual(['', 0]);
});

const PID_SERVER = `
  const { McpServer } = require('@modelcontextprotocol/sdk/server/mcp.js');
  function build() {
    const server = new McpServer({ name: 'pid', version: '1' });
    server.registerTool('pid', {}, () => ({ content: [{ type: 'text', text: String(process.pid) }] }));
    return server;
  }`;

test("a run's server is stopped when the run ends", async () => {
  const start = `${PID_SERVER} build().connect(new (require('@modelcontextprotocol/sdk/server/stdio.js').StdioServerTransport)())`;
  const pids = defineWorld({
    state: {},
    tools: realTools({ command: process.execPath, args: ['-e', start] }, { real: ['pid'] }),
  });
  const { runs } = await play({ world: pids, agent, script: making(['pid']), expect: { calls: ['pid'] } });
  const pid = Number(runs[0]?.calls[0]?.result);
  expect([pid > 0, isRunning(pid)]).toEqual([true, false]);
});

test('a server may be reached by its URL', async () => {
  const start = `${PID_SERVER}
    const { StreamableHTTPServerTransport } = require('@modelcontextprotocol/sdk/server/streamableHttp.js');
    const http = require('http').createServer(async (request, response) => {
      if (request.headers['x-team'] !== 'a') return response.writeHead(403).end();
      const transport = new StreamableHTTPServerTransport({});
      await build().connect(transport);
      await transport.handleRequest(request, response);
    }).listen(0, '127.0.0.1', () => console.log(String(http.address().port)));`;
  const child = spawn(process.execPath, ['-e', start]);
  try {
    const url = `http://127.0.0.1:${Number(await once(child.stdout, 'data'))}/mcp`;
    const remote = defineWorld({ state: {}, tools: realTools({ url, headers: { 'x-team': 'a' } }, { real: 'all' }) });
    expect(await remote.create().tools.pid!({})).toBe(`${child.pid}`);
  } finally {
    child.kill();
  }
});

test('a server that does not start is refused at load, with what it said', () => {
  const server = { command: process.execPath, args: ['-e', 'console.error("No config.")'] };
  expect(() => realTools(server, { real: 'all' })).toThrow(/The MCP server ".*" did not answer: .*\nNo config\./);
});

test('a server that takes only the revision with no handshake', async () => {
  const start = `
    const { McpServer } = require('@modelcontextprotocol/server');
    require('@modelcontextprotocol/server/stdio').serveStdio(() => {
      const server = new McpServer({ name: 'modern', version: '1' });
      server.registerTool('greet', {}, () => ({ content: [{ type: 'text', text: 'Hello.' }] }));
      return server;
    }, { legacy: 'reject' });`;
  const world = defineWorld({
    state: {},
    tools: realTools({ command: process.execPath, args: ['-e', start] }, { real: 'all' }),
  });
  const { text, runs } = await play({ world, agent, script: making(['greet']), expect: { calls: ['greet'] } });
  expect([text, runs[0]?.calls[0]?.result]).toEqual(['', 'Hello.']);
});
