import { join } from 'node:path';
import { PACKAGE_ROOT } from '../../util/text/package-root';
import { Reporter, type Main, type Project } from './reporter';

const inPreset = (name: string) => join(PACKAGE_ROOT, 'preset', name);

/** A project with a runner of its own keeps that, and its worlds are then refused. */
function connect({ config, vitest }: Project, reporters: unknown[]): Reporter | undefined {
  if (!config.browser?.enabled) config.runner ??= inPreset('vitest-runner.mjs');
  // By its name, since each config may have loaded a copy of this file.
  if (reporters.some((each) => Object.hasOwn(Object(each) as object, 'agentScenarios'))) return undefined;
  const reporter = Object.assign(new Reporter(vitest), { agentScenarios: true });
  reporters.push(reporter);
  return reporter;
}

/** For the `plugins` of a Vitest config. In one that has projects, it holds for them all. */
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
    configureVitest: ({ project, vitest }: { project: Project; vitest: Main }) =>
      void connect(project, vitest.config.reporters),
  };
  return plugin;
}

const escaped = (path: string) => path.replaceAll('\\', '/').replace(/[$^.*+?()[\]{}|]/g, '\\$&');

/** Vitest calls no plugin of a config that only lists projects. But it runs that config's global set-up, once its run has begun. */
export async function connectProjects(root: Project): Promise<void> {
  const { vitest } = root;
  if (root !== vitest.getRootProject()) return;
  for (const project of vitest.projects) await connect(project, vitest.reporters ?? [])?.onTestRunStart();
}
