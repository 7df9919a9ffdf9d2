import { intercept } from '../intercept';
import { contextVariable } from './context';

const shiftInForce = contextVariable<{ ms: number }>('clock');

/** For `work` and all that it starts, `Date` is off by so much. Other code that runs meanwhile has the true time. */
export async function withClockShifted<T>(ms: number, work: () => Promise<T>): Promise<T> {
  const [shift, RealDate] = [{ ms }, Date];
  const isShifted = () => shiftInForce.get() === shift;
  // Jest empties whatever was assigned to a global once the test file ends, unless it has this mark.
  Object.defineProperty(Date, Symbol.for('$$jest-protect-from-deletion'), { value: [], configurable: true });
  const restorers = [
    intercept(Date, 'now', (call) => (call() as number) + (isShifted() ? ms : 0)),
    intercept(globalThis, 'Date', (call, args, receiver) => {
      if (args.length > 0 || !isShifted()) return call();
      // Called without `new`, `Date` gives the present time as text, whatever its arguments.
      return receiver === RealDate ? call([Date.now()]) : new Date().toString();
    }),
  ];
  // Some libraries know a date by its constructor.
  const { prototype } = Date;
  const { constructor } = prototype;
  if (constructor === RealDate) prototype.constructor = Date;
  try {
    return await shiftInForce.run(shift, work);
  } finally {
    for (const restore of restorers) restore();
    if (constructor === RealDate) prototype.constructor = Date;
  }
}
