import type { Json } from '../../../util/json/json';

/** What an app has told its model, or its user, of a call that it made by itself. */
export type CallEnding =
  /** With `isLost`, a fault that is due on the call keeps this from the model. `isUnmarked` is as in an attempt. */
  | { how: 'returned'; result: Json | undefined; isLost?: boolean; isUnmarked?: boolean }
  | { how: 'failed'; error: string }
  /** It waits at an approval gate, or was turned down there. */
  | { how: 'held' };

/** What OpenAI Agents, the Vercel AI SDK and LangChain tell a model whose call was rejected at an approval gate. */
export const REJECTION = /^(Tool execution was not approved|Tool (call )?execution denied|User rejected the tool call)/;
