import { isDeepStrictEqual } from 'node:util';
import { copyJson } from '../../util/json/copy-json';
import { isRecord, type Json, type JsonObject } from '../../util/json/json';
import type { Checked } from '../calls/call-events';
import type { CompiledTool } from './compile-tools';
import type { OwnCall } from './own-tool';

/** A call's arguments as its tool is to get them, or what is wrong with them. */
export async function validateCall(
  tool: CompiledTool,
  args: Json,
  own?: OwnCall,
): Promise<Pick<Checked, 'valid' | 'problem'>> {
  const copy = () => copyJson(args, { subject: 'The value' }) as JsonObject;
  const validation = (tool.own && own?.valid) ?? (await tool.parameters.validate(copy()));
  if ('problem' in validation) return { problem: `Invalid arguments for ${tool.name}: ${validation.problem}` };
  const asJson = snapshot(validation.value, args as JsonObject);
  return { valid: { args: validation.value, asJson, isJson: isDeepStrictEqual(validation.value, asJson) } };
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
