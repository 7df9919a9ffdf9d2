import { existsSync, readFileSync, rmSync } from 'node:fs';
import { dirname, extname, join, relative } from 'node:path';
import { PACKAGE_ROOT } from '../util/text/package-root';
import type { Manifest } from './init-app';
import { appFiles, literal } from './init-files';
import { shown, step, tell, type Placed } from './init-runner';
import { writeScenario } from './init-scenario';
import { nodeServer, pythonServers, routeByFile, routeInCode } from './init-server';
import { storeLines } from './init-stores';

const PACKAGES = { postgresStore: '@electric-sql/pglite', sqliteStore: 'better-sqlite3' };

/** Writes a world that starts the project's server, in a module that is no test. Returns whether there is a server. */
export function initWorld(root: string, manifest: Manifest, { file: scenario, isTest }: Placed): boolean {
  const files = appFiles(root);
  const [node, python, route] = [nodeServer(root, manifest) ?? [], pythonServers(files), routeByFile(files)];
  // A Node app with no chat route, beside one in Python, is likely to be its front end.
  const [server, other] = (route ? [node, python] : [python, node]).flat();
  if (!server) return false;
  const stores = storeLines(files, server);
  const used = stores.flatMap((line) => /^\w+: (\w+)/.exec(line)?.[1] ?? []);
  // With no store, the migrations would be aimed at the developer's own database.
  const migrate = used.some((name) => name in PACKAGES) && server.migrate;
  const command = migrate ? `${migrate} && ${server.command}` : server.command;
  const todos = [
    server.todo,
    other && `If the agent is in another server, use ${literal(other.command)} in ${literal(other.cwd)}.`,
  ];
  const usesImport = /^import /m.test(readFileSync(scenario, 'utf8'));
  const load = (names: string, from: string) =>
    usesImport ? `import { ${names} } from '${from}';` : `const { ${names} } = require('${from}');`;
  const text = [
    load('defineWorld', 'agent-scenarios'),
    ...(used.length > 0 ? [load(used.join(', '), 'agent-scenarios/stores')] : []),
    '',
    '// Test files import this world, so that one start of the app serves them all.',
    `${usesImport ? 'export const ' : 'exports.'}app = defineWorld({`,
    ...todos.filter(Boolean).map((todo) => `  // TODO: ${todo}`),
    `  server: { command: ${literal(command)}${server.cwd === '.' ? '' : `, cwd: ${literal(server.cwd)}`} },`,
    ...['stores: {', ...stores.map((line) => `  ${line}`), '},'].map((line) => `  ${line}`),
    ...(command.startsWith('bun ') ? ["  allowCommands: ['bun'],"] : []),
    '});\n',
  ].join('\n');

  const places = ['scenarios', '.'].map((folder) =>
    join(root, folder, `app-world${extname(scenario).replace('x', '')}`),
  );
  const earlier = places.find(existsSync);
  const file = earlier ?? places.find((place) => writeUnlessTest(place, text, isTest));
  if (!file) tell(step('Put this world in a module that the runner does not take for a test:', text.trim()));
  else
    tell(
      earlier ? `${shown(file)} exists, and is left as it is.` : `Wrote ${shown(file)}, a world that starts the app.`,
    );
  if (earlier) return true;

  const installed = { ...manifest.dependencies, ...manifest.devDependencies };
  for (const [store, name] of Object.entries(PACKAGES))
    if (used.includes(store) && !(name in installed)) tell(`Its database needs ${name}. Add that as a dev dependency.`);
  if (used.includes('redisStore')) tell('Its Redis needs redis-server or valkey-server on PATH.');
  const path = route ?? routeInCode(files);
  const module = relative(dirname(scenario), file ?? places[0] ?? '').replaceAll('\\', '/');
  const example = [
    load('scenario', 'agent-scenarios'),
    load('app', module.replace(/^(?!\.\.)/, './').replace(/\.ts$/, '')),
    '',
    "scenario('answers a greeting', {",
    '  world: app,',
    "  request: 'Hello',",
    `  // TODO: Give the ${route ? 'body' : 'whole path and the body'} that your chat route takes.`,
    '  agent: ({ request, server }) =>',
    `    server.fetch(${literal(path ?? '/YOUR/ROUTE')}, { method: 'POST', body: JSON.stringify({ message: request }) }),`,
    '  expect: { reply: /hello/i, changes: {} },',
    '});',
  ];
  tell(
    step(
      `Next, ${text.includes('TODO') ? 'settle its TODO comments, and ' : ''}start a test file beside ${shown(scenario)} with:`,
      ...example,
    ),
  );
  tell(`For signing in and seed data, see ${shown(join(PACKAGE_ROOT, 'docs', 'server.md'))}.`);
  return true;
}

function writeUnlessTest(file: string, text: string, isTest: Placed['isTest']): boolean {
  writeScenario(file, text);
  const isKept = !isTest(file);
  if (!isKept) rmSync(file);
  return isKept;
}
