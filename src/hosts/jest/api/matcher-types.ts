// Only a module that is part of the program can be augmented.
import type {} from '@jest/expect';
import type { WorldMatchers } from '../../suite/matcher-types';

/* eslint-disable @typescript-eslint/no-empty-object-type, @typescript-eslint/no-namespace -- these merge into Jest's own */
declare global {
  namespace jest {
    interface Matchers<R, T> extends WorldMatchers<R, T> {}
  }
}

declare module 'expect' {
  interface Matchers<R, T> extends WorldMatchers<R, T> {}
}

declare module '@jest/expect' {
  interface Matchers<R, T> extends WorldMatchers<R, T> {}
}
