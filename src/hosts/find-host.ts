import { jestHost } from './jest/api/jest-host';
import type { Host } from '../suite/host';

/** The runner whose test file has loaded this package. Outside one there is none, and worlds work all the same. */
export const findHost = (): Host | undefined => jestHost();
