import { listenToAiSdk } from './ai';
import { listenToLangchain, listenToLanggraph } from './langchain';
import { listenToOpenaiAgents } from './openai-agents';

/**
 * Has the SDKs report their tool calls to the run that makes them. Call it as a run begins, and again at each of the
 * run's model requests, since an app may load its SDK late. Only an SDK that the app has imported as an ES module needs
 * the promise to be awaited. The lack of a report says nothing about a call.
 */
export async function listenToSdks(): Promise<void> {
  listenToAiSdk();
  await Promise.all([listenToOpenaiAgents(), listenToLangchain(), listenToLanggraph()]);
}
