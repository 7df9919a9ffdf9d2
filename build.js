// Bundles each entry point, since Jest's sandbox takes about a millisecond for each module that a test file loads.
const { buildSync, build } = require('esbuild');
const { chmodSync, readdirSync } = require('node:fs');
const { dirname, join, relative, resolve } = require('node:path').posix;
const { exports: published } = require('./package.json');

const adapters = readdirSync('src/adapters')
  .map((file) => file.replace(/\.ts$/, ''))
  .filter((name) => `./${name}` in published);

/** By its place in dist/. */
const ENTRIES = {
  index: 'index',
  'cli/main': 'cli/main',
  'jest/config': 'jest/config/config',
  'jest/config-parts': 'jest/config/config-parts',
  'jest/resolver': 'jest/config/resolver',
  'jest/transformer': 'jest/config/transformer',
  'jest/environment': 'jest/environment/environment',
  'jest/delegating-environment': 'jest/environment/delegating-environment',
  'jest/scenarios-only': 'jest/environment/scenarios-only',
  'jest/reporter': 'jest/reporter/reporter',
  'jest/setup': 'jest/api/setup',
  'jest/matchers': 'jest/api/matchers',
  'jest/audit-in-place': 'jest/api/audit-in-place',
  'jest/explore-in-place': 'jest/api/explore-in-place',
  'stores/index': 'stores/index',
  'adapters/list-mcp-tools': 'adapters/real/list-mcp-tools',
  'files/read-cases': 'files/read-cases',
  'report/publish': 'report/publish',
  ...Object.fromEntries(adapters.map((name) => [`adapters/${name}`, `adapters/${name}`])),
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
  chmodSync('dist/cli/main.js', 0o755);
  const page = { script: 'src/report/page/browser/main.ts', style: 'src/report/page/style/index.css' };
  buildSync({ bundle: true, platform: 'browser', entryPoints: page, outdir: 'dist/page' });
}

void main();
