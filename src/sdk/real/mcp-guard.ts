import { gate } from '../../edge/gate';
import { guards, unguarded, type Guard } from '../../core/world/guard';
import type { McpServerConfig } from './mcp-client';

/**
 * To name an MCP server is to declare it, so what it does is real and unseen. That ends where a run may write to nothing
 * real: a server at a URL then gets only calls that it says are reads, and one that is started is watched like any child.
 */
export function asDeclared<Result>(server: McpServerConfig, isRead: boolean, work: () => Result): Result {
  const ofCall = guards().get();
  if (!ofCall) return work();
  if (!('url' in server)) return guards().run(declaring(server.command, ofCall), work);
  const policy = ofCall.policy();
  const declared = policy && { ...policy, hosts: [new URL(server.url).hostname] };
  gate().check(
    { kind: 'network', url: server.url, method: isRead ? 'GET' : 'POST' },
    { ...ofCall, policy: () => declared },
  );
  return unguarded(work);
}

function declaring(command: string, ofCall: Guard): Guard {
  const guard: Guard = {
    ...ofCall,
    policy() {
      const policy = ofCall.policy();
      return policy?.readOnly && { ...policy, commands: [...policy.commands, command] };
    },
    forChild: () => guard,
  };
  return guard;
}
