import { createHash } from 'node:crypto';
import type { Blueprint } from '../../core/world/blueprint';
import type { WorldRecord } from '../../run/record/record';

export function describeWorld({ description, tools: table, names, rules }: Blueprint): WorldRecord {
  const tools = [...table.keys()];
  const collections = [...names];
  const parts = collections.length > 0 ? collections : tools;
  return {
    // By its content, since each test file and each shard defines the world anew.
    id: createHash('sha256')
      .update(JSON.stringify([description, tools, collections]))
      .digest('hex')
      .slice(0, 12),
    name: description ?? (parts.length > 0 ? `the world of ${parts.slice(0, 4).join(', ')}` : 'the empty world'),
    tools,
    collections,
    // No run can come near an outright ban without breaking it.
    rules: rules.filter(({ outright }) => !outright).map(({ text, tools: governed }) => ({ text, tools: governed })),
  };
}
