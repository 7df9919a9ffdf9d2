import { createHash } from 'node:crypto';
import { join } from 'node:path';
import { files, writeAtomically } from '../../../util/json/json-file';
import { compileJavaScript } from '../config/transform-ts-jest';
import { isDependency, type Compiled, type ProjectConfig } from './compiled';
import { checkHelpers, editHelpers, type HelperEdit } from './helper-edits';
import { inModuleScope } from './module-scope';

let toolsKey: string | undefined;

/** Turns `import` and `export` statements into CommonJS. The result is kept in Jest's cache folder. */
export function convertModule(compiled: Compiled, file: string, config: ProjectConfig): Compiled {
  // Jest names a map whether or not there is one.
  const mapPath = compiled.sourceMapPath && files.existsSync(compiled.sourceMapPath) ? compiled.sourceMapPath : null;
  toolsKey ??= JSON.stringify([
    process.version,
    ...['esbuild', 'typescript', 'ts-jest'].map((name) => require(`${name}/package.json`) as { version: string }),
    files.readFileSync(__filename, 'utf8'),
  ]);
  const key = createHash('sha1').update([toolsKey, file, mapPath, compiled.code].join('\0')).digest('hex');
  const kept = join(config.cacheDirectory, 'agent-scenarios', key.slice(0, 2), key);
  const sourceMapPath = `${kept}.map`;
  if (config.cache && files.existsSync(kept))
    return { ...compiled, code: files.readFileSync(kept, 'utf8'), sourceMapPath };

  const converted =
    (isDependency(file) && withEsbuild(compiled.code, file)) || compileJavaScript(compiled.code, file, config);
  const code = inModuleScope(converted.code, true);
  writeAtomically(sourceMapPath, mapPath ? throughBoth(converted.map, mapPath) : converted.map);
  writeAtomically(kept, code);
  return { ...compiled, code, sourceMapPath };
}

const ESBUILD_EDITS: HelperEdit[] = [
  // As in Node, a default import of compiled CommonJS that has no default export is all of its exports.
  ['isNodeMode || !mod || !mod.__esModule', '!mod || !mod.__esModule || !("default" in mod)'],
  // For jest.spyOn().
  ['{ get: () => from[key], enumerable:', '{ get: () => from[key], configurable: true, enumerable:'],
];

/** By this export, a module says what `require()` gives. */
const OWN_EXPORTS = 'if ("module.exports" in module.exports) module.exports = module.exports["module.exports"];';

/** Many times faster than TypeScript, which counts for megabytes of SDK. `undefined` for a top-level `await`. */
function withEsbuild(source: string, file: string): { code: string; map: string } | undefined {
  const { transformSync } = require('esbuild') as typeof import('esbuild');
  checkHelpers('esbuild', ESBUILD_EDITS, (sample) => transformSync(sample, { format: 'cjs' }).code);
  try {
    const { code, map } = transformSync(source, {
      format: 'cjs',
      target: `node${process.versions.node}`,
      platform: 'node',
      sourcefile: file,
      sourcemap: 'external',
      sourcesContent: false,
      banner: '"use strict";',
      // As in Node, where a module that asks for these finds none.
      define: { module: 'undefined', exports: 'undefined' },
      logLevel: 'silent',
    });
    return { code: editHelpers(code, ESBUILD_EDITS) + OWN_EXPORTS, map };
  } catch {
    return undefined;
  }
}

function throughBoth(map: string, earlierPath: string): string {
  const remapping = require('@jridgewell/remapping') as (maps: string[], load: () => null) => object;
  return JSON.stringify(remapping([map, files.readFileSync(earlierPath, 'utf8')], () => null));
}
