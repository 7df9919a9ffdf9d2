import { intercept } from '../intercept';
import { contextVariable } from './context';

const shiftInForce = contextVariable<{ ms: number }>('clock');

export const clockShiftMs = () => shiftInForce.get()?.ms;

/** For `work` and all that it starts, `Date` is off by so much. Other code that runs meanwhile has the true time. */
export async function withClockShifted<T>(ms: number, work: () => Promise<T>): Promise<T> {
  const shift = { ms };
  const restore = shiftDate(() => (shiftInForce.get() === shift ? ms : 0));
  try {
    return await shiftInForce.run(shift, work);
  } finally {
    restore();
  }
}

/** Until the result is called, `Date` is off by as much as `shiftMs` gives for the code that reads it. */
export function shiftDate(shiftMs: () => number): () => void {
  const RealDate = Date;
  // Jest empties whatever was assigned to a global once the test file ends, unless it has this mark.
  Object.defineProperty(Date, Symbol.for('$$jest-protect-from-deletion'), { value: [], configurable: true });
  const restorers = [
    intercept(Date, 'now', (call) => (call() as number) + shiftMs()),
    intercept(globalThis, 'Date', (call, args, receiver) => {
      if (args.length > 0 || shiftMs() === 0) return call();
      // Called without `new`, `Date` gives the present time as text, whatever its arguments.
      return receiver === RealDate ? call([Date.now()]) : new Date().toString();
    }),
    ...(['format', 'formatToParts'] as const).map((name) => shiftFormat(name, () => shiftMs() !== 0)),
  ];
  // Some libraries know a date by its constructor.
  const { prototype } = Date;
  const { constructor } = prototype;
  if (constructor === RealDate) prototype.constructor = Date;
  return () => {
    for (const restore of restorers) restore();
    if (constructor === RealDate) prototype.constructor = Date;
  };
}

/** Given no date, a format reads the clock without `Date`. */
function shiftFormat(name: 'format' | 'formatToParts', isShifted: () => boolean): () => void {
  const { prototype } = Intl.DateTimeFormat;
  const own = Object.getOwnPropertyDescriptor(prototype, name) as TypedPropertyDescriptor<(date?: unknown) => unknown>;
  // Fake timers have a format of their own, which reads their clock.
  if (!Object.hasOwn(prototype, name)) return () => {};
  function get(this: Intl.DateTimeFormat) {
    const format = own.get?.call(this) ?? own.value;
    return isShifted() ? (date: unknown = Date.now()) => format?.call(this, date) : format;
  }
  Object.defineProperty(prototype, name, { get, configurable: true });
  return () => {
    if (Object.getOwnPropertyDescriptor(prototype, name)?.get === get) Object.defineProperty(prototype, name, own);
  };
}
