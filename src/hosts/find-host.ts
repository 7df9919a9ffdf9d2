import { jestHost } from './jest/api/jest-host';
import { slotsOf } from '../util/realms';
import type { Host } from './suite/host';

/** The runner whose test file has loaded this package. Outside one there is none. */
export const findHost = (): Host | undefined => (slotsOf().get('host') as Host | undefined) ?? jestHost();
