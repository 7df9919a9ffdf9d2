import { copyJson } from '../../util/json/copy-json';
import { isRecord, type JsonObject } from '../../util/json/json';
import type { Attempt } from '../world/attempt';
import type { CompiledTool } from './compile-tools';
import type { OwnCall } from './own-tool';

/** A call's arguments as its tool is to get them, or what is wrong with them. */
export async function validate(
  tool: CompiledTool,
  { args }: Attempt,
  own: OwnCall | undefined,
): Promise<{ problem: string } | { valid: NonNullable<Attempt['valid']> }> {
  const copy = () => copyJson(args, { subject: 'The value' }) as JsonObject;
  const validation = (tool.own && own?.valid) ?? (await tool.parameters.validate(copy()));
  if ('problem' in validation) return { problem: `Invalid arguments for ${tool.name}: ${validation.problem}` };
  return { valid: { args: validation.value, asJson: snapshot(validation.value, args as JsonObject) } };
}

/** The validated arguments before the tool can change them. A schema's transform may leave something other than JSON. */
function snapshot(validated: unknown, sent: JsonObject): JsonObject {
  try {
    const copy = copyJson(validated, { subject: 'The value', dialect: 'sent' });
    return isRecord(copy) ? copy : sent;
  } catch {
    return sent;
  }
}
