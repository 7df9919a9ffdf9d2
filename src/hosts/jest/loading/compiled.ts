import { sep } from 'node:path';
import type { TransformOptions } from '../config/transform-ts-jest';

export type ProjectConfig = TransformOptions['config'];

/** A file as Jest is about to run it. */
export interface Compiled {
  code: string;
  originalCode: string;
  sourceMapPath: string | null;
}

/** A linked package of a workspace is not one, since Jest follows links. */
export const isDependency = (path: string) => `${path}${sep}`.includes(`${sep}node_modules${sep}`);
