import { relative } from 'node:path';
import { hasEsmFlag, inEsmMode } from '../esm-mode';
import { jestResolve } from '../from-jest';
import { readInvocation } from '../invocation';
import { isDependency, type Compiled, type ProjectConfig } from './compiled';
import { convertModule } from './convert-module';
import { helpers, replaceImportExpressions } from './import-expressions';
import { isModuleForNode } from './manifests';
import { inModuleScope, refusingToAwait } from './module-scope';

/** Makes a file runnable by `require()`. A file that already is comes back as it is. */
export function asCommonJs(compiled: Compiled, file: string, config: ProjectConfig): Compiled {
  // With Node's flag, `import()` works as it is.
  const loader = hasEsmFlag() ? 'native' : isDependency(file) ? 'dependency' : 'own';
  const { code: replaced, hasStatements } = replaceImportExpressions(compiled.code, loader);
  const isChanged = replaced !== compiled.code;
  const converts = hasStatements && !isLeftToJest(file, config);
  if (!converts && (hasStatements || (!isChanged && isDependency(file)))) return compiled;

  const result = converts
    ? convertModule({ ...compiled, code: replaced }, file, config)
    : { ...compiled, code: inModuleScope(replaced, isModuleForNode(file)) };
  if (result.code === compiled.code) return compiled;
  return { ...result, code: [result.code, helpers(lacksJest()), refusingToAwait(cannotAwait(file))].join('\n') };
}

/** With Node's flag, Jest 30 tries a file as an ES module once it has failed as CommonJS, unless it knew it for one. */
function isLeftToJest(file: string, config: ProjectConfig): boolean {
  return hasEsmFlag() && !jestResolve().default.unstable_shouldLoadAsEsm(file, config.extensionsToTreatAsEsm);
}

const cannotAwait = (file: string) =>
  [
    `${relative(process.cwd(), file)} has a top-level await, which only Jest's ESM mode can run. Start Jest with:`,
    '',
    `  ${inEsmMode(readInvocation().jestArguments)}`,
    '',
    'jest.mock() does not work in that mode. If you need it, move the await into a function instead.',
  ].join('\n');

/** A mock that it made would come after the imports, and do nothing. */
const lacksJest = () =>
  `import.meta.jest is only in Jest's ESM mode. Use the global jest, or start Jest with:\n\n  ${inEsmMode(readInvocation().jestArguments)}`;
