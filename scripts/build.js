// Bundles each entry point, since Jest's sandbox takes about a millisecond for each module that a test file loads.
const { buildSync, build } = require('esbuild');
const { chmodSync, cpSync, readdirSync, writeFileSync } = require('node:fs');
const { dirname, join, relative, resolve } = require('node:path').posix;
const { exports: published } = require('../package.json');

const adapters = readdirSync('src/sdk')
  .map((file) => file.replace(/\.ts$/, ''))
  .filter((name) => `./${name}` in published);

/** By its place in dist/. */
const ENTRIES = {
  index: 'index',
  'cli/main': 'cli/main',
  'jest/config': 'hosts/jest/config/config',
  'jest/config-parts': 'hosts/jest/config/config-parts',
  'jest/resolver': 'hosts/jest/config/resolver',
  'jest/transformer': 'hosts/jest/config/transformer',
  'jest/environment': 'hosts/jest/environment/environment',
  'jest/delegating-environment': 'hosts/jest/environment/delegating-environment',
  'jest/scenarios-only': 'hosts/jest/environment/scenarios-only',
  'jest/mark-success': 'cli/mark-success',
  'jest/reporter': 'hosts/jest/reporter/reporter',
  'jest/setup': 'hosts/jest/api/setup',
  'jest/watch-mocks': 'hosts/jest/api/watch-mocks',
  'vitest/index': 'hosts/vitest/index',
  'vitest/plugin': 'hosts/vitest/plugin',
  'vitest/runner': 'hosts/vitest/runner',
  'hosts/suite/matchers': 'hosts/suite/matchers',
  'hosts/suite/command-in-place': 'hosts/suite/command-in-place',
  'edge/hooks': 'edge/hooks/install',
  'edge/preload': 'edge/child/preload',
  'edge/relay': 'edge/relay/relay',
  'edge/keeper': 'edge/app/keeper',
  'run/app': 'run/app/take-app',
  'edge/python-judge': 'edge/child/python-judge',
  'edge/stores/index': 'edge/stores/index',
  'edge/stores/postgres-proxy': 'edge/stores/postgres/proxy/main',
  'edge/stores/redis-thread': 'edge/stores/redis/main',
  'sdk/list-mcp-tools': 'sdk/real/list-mcp-tools',
  'sdk/import-sdks': 'sdk/import-sdks',
  'hosts/files/read-cases': 'hosts/files/read-cases',
  'report/publish': 'report/publish',
  ...Object.fromEntries(adapters.map((name) => [`sdk/${name}`, `sdk/${name}`])),
};

/** An entry point that another loads with `require()` stays apart, so that it costs nothing until then. */
const keepingApart = (output) => ({
  name: 'entry points',
  setup(bundler) {
    bundler.onResolve({ filter: /^\./ }, ({ kind, path, importer }) => {
      const source = relative(
        '/',
        resolve('/', dirname(importer.replaceAll('\\', '/').replace(/.*\/src\//, '')), path),
      );
      const target = kind === 'require-call' && Object.keys(ENTRIES).find((name) => ENTRIES[name] === source);
      return target ? { path: `./${relative(dirname(output), target)}.js`, external: true } : undefined;
    });
  },
});

/** Node imports the other entry points as they are. See src/sdk/import-sdks.ts. */
function writeModule(adapter) {
  const exported = `export * from './${adapter}.js';\nexport { default } from './${adapter}.js';\n`;
  const importing = `import { importSdks } from './import-sdks.js';\nawait importSdks('${adapter}', (id) => import(id));\n`;
  writeFileSync(`dist/sdk/${adapter}.mjs`, exported + importing);
  writeFileSync(`dist/sdk/${adapter}.d.mts`, exported);
}

async function main() {
  const forNode = {
    bundle: true,
    platform: 'node',
    target: 'node20',
    packages: 'external',
    sourcemap: true,
    sourcesContent: false,
  };
  await Promise.all(
    Object.entries(ENTRIES).map(([output, source]) =>
      build({
        ...forNode,
        entryPoints: [`src/${source}.ts`],
        outfile: join('dist', `${output}.js`),
        plugins: [keepingApart(output)],
      }),
    ),
  );
  adapters.filter((name) => published[`./${name}`].import).forEach(writeModule);
  cpSync('src/edge/python', 'dist/edge/python', { recursive: true, filter: (path) => !path.endsWith('__pycache__') });
  chmodSync('dist/cli/main.js', 0o755);
  const page = { script: 'src/report/page/browser/main.ts', style: 'src/report/page/style/index.css' };
  buildSync({ bundle: true, platform: 'browser', entryPoints: page, outdir: 'dist/page' });
}

void main();
