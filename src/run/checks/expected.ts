import type { ReplyCheck } from '../../core/expectations/check-reply';
import type { Finding } from '../../core/expectations/finding';
import type { WrongWrite } from '../../core/expectations/wrong-writes';
import type { Prices } from '../../edge/model/prices';
import type { DoubtCode, RaiseDoubt } from '../../util/text/doubt';
import type { Blueprint } from '../../core/world/blueprint';
import type { Evidence } from '../../core/world/evidence';

export interface Checked {
  findings: Finding[];
  notes: string[];
  wrongWrites?: WrongWrite[];
}

/** The part of a scenario's plan that a run is held against. */
export interface Expected {
  spec: {
    agent?: unknown;
    idleOk?: boolean;
    budget?: { calls?: number; tokens?: number; cost?: number };
    prices?: Prices;
    expect?: {
      calls?: readonly string[] | 'none';
      reply?: ReplyCheck<unknown> | readonly ReplyCheck<unknown>[];
      said?: ReplyCheck<unknown> | readonly ReplyCheck<unknown>[];
      judge?: unknown;
    };
  };
  blueprint: Blueprint;
  isDraft?: boolean;
  /** The codes of the doubts that the author has considered. */
  acknowledged: readonly DoubtCode[];
  /** For the audit's stand-ins. An unfired fault says that the scenario missed its mark, and nothing of what they did. */
  mayLeaveFaults?: boolean;
  check(evidence: Evidence, replies: readonly unknown[], raise?: RaiseDoubt, bodyReadWorld?: boolean): Checked;
}
