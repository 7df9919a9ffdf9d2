import { builtFile } from '../built-files';
import { hasEsmFlag } from '../esm-mode';
import { isDependency, type Compiled, type ProjectConfig } from './compiled';
import { STRICT } from './module-scope';

const WATCHER_FILE = builtFile('watch-mocks');
const WATCHER = JSON.stringify(WATCHER_FILE);

/** Has a file show its `jest` object to `watchMocks`, if it may ask for a kind of mock that its format ignores. */
export function watchingMocks(compiled: Compiled, file: string, isModule: boolean, config: ProjectConfig): Compiled {
  const { code } = compiled;
  if (isDependency(file) || file === WATCHER_FILE) return compiled;
  if (isModule && /\b(mock|doMock|setMock)\b/.test(code)) {
    const details = JSON.stringify([file, config.extensionsToTreatAsEsm]);
    const call = `import $m0cks$ from ${WATCHER}; $m0cks$.watchMocksOfModule(import.meta.jest, ...${details});`;
    return { ...compiled, code: call + code };
  }
  if (!isModule && !hasEsmFlag() && code.includes('unstable_mockModule')) {
    const call = `;require(${WATCHER}).watchMocksOfCommonJs(require('@jest/globals').jest);`;
    const start = STRICT.exec(code)?.[0].length ?? 0;
    return { ...compiled, code: code.slice(0, start) + call + code.slice(start) };
  }
  return compiled;
}
