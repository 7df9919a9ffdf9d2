import type { Doubt } from '../../util/text/doubt';

/** Why a call that a model asked for is logged as invalid, and does not run. */
export interface Withheld {
  error: string;
  /** What holds instead if the arguments are valid, so that they cannot be the reason. */
  ifValid?: {
    error?: string;
    warning?: Doubt;
    /** It fails the run. */
    mistake?: string;
    /** Something else may have carried it out, so every rule checks it as a call that was made. */
    countsAsMade?: boolean;
  };
  /** The scenario expects it, and no rule checks it. */
  expected?: boolean;
}
