import { join } from 'node:path';
import { PACKAGE_ROOT } from '../../util/text/package-root';

/** One of the bundles that Jest loads by path. build.js lists them. */
export const builtFile = (name: string) => join(PACKAGE_ROOT, 'dist', 'jest', `${name}.js`);
export const presetFile = (name: string) => join(PACKAGE_ROOT, 'preset', `${name}.js`);
