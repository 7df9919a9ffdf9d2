import type { Json, JsonObject } from '../../util/json/json';
import type { Message } from '../world/types';
import type { Arrived, Asked, Checked, Ended, Reported, Retold, Sent, SentBack, Wrote } from './call-events';
import type { SdkReport } from './sdk-report';

/** How things stood at one event of the log. */
export interface Moment {
  index: number;
  time: number;
  state: JsonObject;
  /** What the user and the agent had said, the user's current turn last. */
  messages: readonly Message[];
}

/** All the events that are about one call. */
export interface CallFacts {
  /** Given once it is certain that this is a call of its own, and not one that will arrive or be repaired. */
  number?: number;
  name: string;
  /** The model's id for the call, and any that an SDK has given it. */
  callIds: Set<string>;
  /** Stands for the model's answer behind the call. */
  answer?: object;
  asked?: Asked;
  reports: { [Kind in SdkReport['kind']]?: Reported & { report: Extract<SdkReport, { kind: Kind }> } };
  arrived?: Arrived;
  checked?: Checked;
  ended?: Ended;
  sentBack?: SentBack;
  retold?: Retold;
  writes: Wrote[];
  /** Just after the last write that the call may have made. */
  lastWrite?: Moment;
  sent: Sent[];
  /** The agent has ended its turn without making the call. */
  isLeftOver?: boolean;
  /** When the call started, or where that was not seen, when it was asked for. */
  began: Moment;
  /** When it was asked for, if that was in an earlier turn than `began`, and nothing shows that it waited. */
  mayHaveBegun?: Moment;
  /** When the agent had its result. */
  finished?: Moment;
}

/** Each source's version of a call's arguments, the best first. An SDK's may have defaults that the model's lack. */
export function versionsOfArguments({ arrived, asked, reports, sentBack }: CallFacts): Json[] {
  const sources = [arrived, asked, reports.started, ...Object.values(reports), sentBack];
  return sources.flatMap((source) => (source?.args === undefined ? [] : [source.args]));
}

/** An SDK's listener or a provider says that the tool's code was started. */
export const isRunBySdk = ({ reports }: CallFacts) => Boolean(reports.started ?? reports.returned ?? reports.threw);
