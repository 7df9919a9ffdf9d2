import { join } from 'node:path';
import { PACKAGE_ROOT } from '../../util/text/package-root';

/** A bundle that Jest loads by path. scripts/build.js lists them. */
export const builtFile = (name: string) => join(PACKAGE_ROOT, 'dist', 'jest', `${name}.js`);
export const presetFile = (name: string) => join(PACKAGE_ROOT, 'preset', `${name}.js`);
