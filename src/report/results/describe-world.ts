import { createHash } from 'node:crypto';
import type { Blueprint } from '../../core/world/blueprint';
import type { WorldRecord } from '../../run/record/record';

export function describeWorld({ description, tools: table, names, rules }: Blueprint): WorldRecord {
  const tools = [...table.keys()];
  const collections = [...names];
  return {
    // By its content, since each test file and each shard defines the world anew.
    id: createHash('sha256')
      .update(JSON.stringify([description, tools, collections]))
      .digest('hex')
      .slice(0, 12),
    name: description ?? `the world of ${(collections.length > 0 ? collections : tools).slice(0, 4).join(', ')}`,
    tools,
    collections,
    // No run can come near an outright ban without breaking it.
    rules: rules.filter(({ outright }) => !outright).map(({ text, tools: governed }) => ({ text, tools: governed })),
  };
}
