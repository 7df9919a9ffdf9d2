import type { OwnTool } from '../../../core/tools/own-tool';
import type { HostedCall } from './protocol';

/** Where an SDK and an API have different names for a tool, or one tool makes calls under several. */
const KINDS = new Map([
  ['hosted_mcp', 'mcp'],
  ['computer_use', 'computer'],
  ['computer_toolset', 'computer'],
  ['bash_code_execution', 'code_execution'],
  ['text_editor_code_execution', 'code_execution'],
  ['str_replace_editor', 'text_editor'],
  ['str_replace_based_edit_tool', 'text_editor'],
  ['tool_search_tool_regex', 'tool_search_regex'],
  ['tool_search_tool_bm25', 'tool_search_bm25'],
  ['google_search_web', 'google_search'],
  ['google_search_image', 'google_search'],
  ['google_search_retrieval', 'google_search'],
  ['enterprise_web_search', 'google_search'],
  ['vertex_rag_store', 'file_search'],
  ['retrieval', 'file_search'],
]);

/** A provider's tool without its maker and version: `anthropic.web_search_20250305` is `web_search`. */
export function kindOf(name: string): string {
  const bare = name.replace(/^.*\./, '').replace(/(_preview)?(_\d{4}_?\d\d_?\d\d)?$/, '');
  return KINDS.get(bare) ?? bare;
}

/** Whether a call is one of the tool with this name. `declared` is what the app's SDK says of that tool, if anything. */
export function isCallOf(
  call: Pick<HostedCall, 'name' | 'server'>,
  name: string,
  declared?: OwnTool['provided'],
): boolean {
  const { server } = call;
  const kind = server === undefined ? kindOf(call.name) : 'mcp';
  if (name === call.name) return true;
  if (declared) return declared.kind === kind && (!server || (declared.server ?? server) === server);
  // The last two are the names that OpenAI Agents and the Vercel AI SDK show.
  return server === undefined ? kindOf(name) === kind : [kind, server, 'hosted_mcp', `mcp.${call.name}`].includes(name);
}
