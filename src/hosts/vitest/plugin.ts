import { join } from 'node:path';
import type { TestProject, VitestPluginContext } from 'vitest/node' with { 'resolution-mode': 'import' };
import { PACKAGE_ROOT } from '../../util/text/package-root';
import { unsupported } from './api';
import { failGatesOfMerge, Reporter } from './reporter';

const inPreset = (name: string) => join(PACKAGE_ROOT, 'preset', name);

/** A project with a runner of its own keeps that, and its worlds are then refused. */
function connect({ config, vitest }: TestProject, reporters: unknown[]): Reporter | undefined {
  if (!config.browser?.enabled) config.runner ??= inPreset('vitest-runner.mjs');
  // By its name, since each config may have loaded a copy of this file.
  if (reporters.some((each) => each instanceof Object && 'agentScenarios' in each)) return undefined;
  const reporter = Object.assign(new Reporter(vitest), { agentScenarios: true });
  reporters.push(reporter);
  return reporter;
}

/**
 * The plugin that runs scenarios under Vitest. In a config that has projects, it holds for them all.
 *
 * @example
 * // vitest.config.ts
 * import { agentScenarios } from 'agent-scenarios/vitest';
 *
 * export default { plugins: [agentScenarios()] };
 */
export function agentScenarios(): { name: string } {
  const plugin = {
    name: 'agent-scenarios',
    config: () => ({
      test: {
        globalSetup: [inPreset('vitest-setup.mjs')],
        // Where the package is linked, Vitest would compile it as the project's own.
        server: {
          deps: { external: ['dist', 'preset'].map((folder) => new RegExp(escaped(join(PACKAGE_ROOT, folder)))) },
        },
      },
    }),
    configureVitest({ project, vitest }: VitestPluginContext) {
      connect(project, vitest.config.reporters);
    },
    // A config that only lists projects gets its reporter in the global set-up, which --merge-reports does not run.
    configResolved({ root, test }: { root: string; test?: { projects?: unknown; workspace?: unknown } }) {
      const isMerging = process.argv.some((word) => /^--merge-?reports/i.test(word));
      if (isMerging && (test?.projects ?? test?.workspace)) failGatesOfMerge(root);
    },
  };
  return plugin;
}

const escaped = (path: string) => path.replaceAll('\\', '/').replace(/[$^.*+?()[\]{}|]/g, '\\$&');

/** Vitest calls no plugin of a config that only lists projects. But it runs that config's global set-up, once its run has begun. */
export async function connectProjects(root: unknown): Promise<void> {
  const { vitest } = root as TestProject;
  if (root !== vitest.getRootProject()) return;
  // The reporters in use are a private field, and the config's list is no longer read by now.
  const reporters: unknown = Reflect.get(vitest, 'reporters');
  if (!Array.isArray(reporters)) throw unsupported('add its reporter');
  for (const project of vitest.projects) await connect(project, reporters)?.onTestRunStart();
}
