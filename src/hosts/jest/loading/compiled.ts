import { sep } from 'node:path';
import type { TransformResult } from '@jest/transform';
import type { Config } from '@jest/types';

export type ProjectConfig = Config.ProjectConfig;

/** A file as Jest is about to run it. */
export type Compiled = TransformResult;

/** A linked package of a workspace is not one, since Jest follows links. */
export const isDependency = (path: string) => `${path}${sep}`.includes(`${sep}node_modules${sep}`);
