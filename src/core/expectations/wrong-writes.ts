import { matchOneToOne } from '../diff/match-one-to-one';
import type { Call } from '../world/types';
import { isAttemptAt, makesTheWrite } from './reference-calls';

/** How one write of a run departs from the reference calls. */
export interface WrongWrite {
  tool: string;
  how: 'extra' | 'missing' | 'wrong';
  call?: number;
}

/** Classifies the writes of a run that missed the end state. A write is `wrong` where it has some of a missed call's arguments. */
export function wrongWrites(reference: readonly Call[], calls: readonly Call[]): WrongWrite[] {
  const writes = calls.filter(({ changes }) => changes.length > 0);
  const { unmet, spare } = matchOneToOne(reference, writes, makesTheWrite);
  const missed = unmet.map((write): WrongWrite => {
    const [tool, at] = [write.name, spare.findLastIndex((call) => isAttemptAt(write, call))];
    return at === -1 ? { tool, how: 'missing' } : { tool, how: 'wrong', call: spare.splice(at, 1)[0]?.number };
  });
  return [...missed, ...spare.map(({ name: tool, number: call }) => ({ tool, how: 'extra' as const, call }))];
}
