/* eslint-disable @typescript-eslint/ban-ts-comment -- a project need not have Vitest */
import type { WorldMatchers } from '../suite/matcher-types.js';
import type { World } from '../../core/world/types.js';

// An ES module, since only `import` leads to Vitest's own types. Up to version 4, Vitest takes Jest's types for matchers. The parameters of its own differ from version to version.
/** @ts-ignore: it is optional */
declare module 'vitest' {
  /** @ts-ignore: it is Vitest's */
  type AboutWorld<Received> = Assertion & WorldMatchers<void, Received> & { not: WorldMatchers<void, Received> };

  interface ExpectStatic {
    <Received extends World>(world: Received, message?: string): AboutWorld<Received>;
  }
}
