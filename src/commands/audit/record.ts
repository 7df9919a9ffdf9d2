/** The longest advice, in characters. */
export const MAX_ADVICE = 2000;

/** A faulty agent that a scenario passed. */
export interface Survivor {
  /** What the agent did, in words. */
  description: string;
  /** How the state that it left differs from the passing run's. */
  effects: string[];
  /** The test would fail this agent, but only for a fault that never fired. */
  unfired?: boolean;
  /** A check that would catch this agent, if one was found. */
  advice?: string;
}

export interface ScenarioAudit {
  /** `unknown`: the scenario cannot be driven, or only its judge could tell. */
  idle: 'caught' | 'survived' | 'excused' | 'unknown';
  idleAdvice?: string;
  /** As for a survivor. */
  idleUnfired?: boolean;
  /** How many mutants left another state or broke a rule. */
  mutants: number;
  survivors: Survivor[];
  /** Why the audit is incomplete. */
  notAudited?: string;
}

export interface AuditEntry extends ScenarioAudit {
  name: string;
  file: string;
  line?: number;
}

export function verdictOf({ idle, survivors, notAudited }: ScenarioAudit): 'strong' | 'weak' | 'not audited' {
  return idle === 'survived' || survivors.length > 0 ? 'weak' : notAudited === undefined ? 'strong' : 'not audited';
}
