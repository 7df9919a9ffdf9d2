import { createRequire, isBuiltin } from 'node:module';
import { dirname } from 'node:path';
import { intercept } from '../../../util/intercept';
import { print } from '../../../util/json/print';
import { shared } from '../../../util/realms';
import { ESM_FLAG, inEsmMode } from '../esm-mode';
import { jestResolve } from '../from-jest';
import { readInvocation } from '../invocation';
import { mockProblems } from '../../suite/idle-mocks';

function listen(jest: object, methods: string[], hear: (name: string, method: string) => void): void {
  for (const method of methods) {
    intercept(jest, method, (call, [name]) => {
      hear(String(name), method);
      return call();
    });
  }
}

/** Without Node's flag, every `import` has become a `require()`, which knows nothing of this kind of mock. */
export function watchMocksOfCommonJs(jest: object): void {
  listen(jest, ['unstable_mockModule'], (name) => {
    const command = inEsmMode(readInvocation().jestArguments);
    mockProblems().push(
      () =>
        `jest.unstable_mockModule(${print(name)}) does nothing outside Jest's ESM mode, so the agent would use the real module.\n` +
        `Use jest.mock() in its place, or start Jest with:\n\n  ${command}`,
    );
  });
}

/** In an ES module, `jest.mock()` comes after the imports, and reaches only CommonJS files that are loaded later. */
export function watchMocksOfModule(jest: object, file: string, esmExtensions: string[]): void {
  const fromFile = createRequire(file);
  const mockedForImport = shared('mocked for import', () => new Set<string>());
  function locate(name: string): string {
    try {
      return isBuiltin(name) ? name.replace(/^node:/, '') : fromFile.resolve(name);
    } catch {
      // A virtual mock has no real module behind it.
      return name;
    }
  }
  function isOutOfReach(name: string, path: string): boolean {
    if (isBuiltin(name) || path in fromFile.cache) return true;
    const resolver = jestResolve().default;
    // A package may have one file for `require()`, and another for `import`.
    const imported = resolver.findNodeModule(name, { basedir: dirname(file), conditions: ['import', 'node'] });
    return resolver.unstable_shouldLoadAsEsm(imported ?? path, esmExtensions);
  }

  listen(jest, ['unstable_mockModule'], (name) => mockedForImport.add(locate(name)));
  listen(jest, ['mock', 'doMock', 'setMock'], (name, method) => {
    const path = locate(name);
    if (!isOutOfReach(name, path)) return;
    const problem =
      `jest.${method}(${print(name)}) does nothing in Jest's ESM mode, so the agent would use the real module.\n` +
      `Start Jest without ${ESM_FLAG}: ES modules load without it, and jest.mock() then works.\n` +
      `Or call jest.unstable_mockModule(${print(name)}, …), and load the app after it, with await import().`;
    mockProblems().push(() => (mockedForImport.has(path) ? undefined : problem));
  });
}
