/** What an SDK's own listener says about a call of one of the app's tools. */
export type SdkReport = {
  /** The tool's name, as the model was told it. */
  name: string;
  /** The arguments as an object or as JSON text, where the SDK gives them. */
  args?: unknown;
  /** The model's id for the call, where the SDK gives it. */
  callId?: string;
} & (
  | { kind: 'started' }
  | { kind: 'returned'; result: unknown }
  | { kind: 'threw'; error: string }
  /** The SDK has not run the call. It waits for approval, unless it is `denied`. A later start or end means that it was approved. */
  | { kind: 'held'; denied?: true }
  /** The SDK has not run the call, because it has no such tool or the arguments did not fit the tool's schema. */
  | { kind: 'invalid'; error: string }
);
