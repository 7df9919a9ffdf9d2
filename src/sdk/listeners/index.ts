import { listenToAiSdk } from './ai';

/**
 * Has each SDK that takes a global listener report its tool calls to the run that makes them. No SDK is loaded.
 * An app can turn a listener off for one request, so the lack of a report says nothing about a call.
 */
export function listenToSdks(): void {
  listenToAiSdk();
}
