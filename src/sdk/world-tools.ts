import { contextOf } from '../run/run-context';
import { UsageError } from '../util/text/usage-error';
import type { CompiledTool } from '../core/tools/compile-tools';
import { requireEngine } from '../core/world/expose';
import type { Call } from '../core/world/types';
import { originOf } from './call-with-id';

export interface ObjectSchema {
  type: 'object';
  properties: Record<string, object>;
  [keyword: string]: unknown;
}

/** A tool as a model is told of it. */
export interface ToolDescription {
  name: string;
  description: string;
  parameters: ObjectSchema;
}

/** A tool of a world's, from which each adapter makes a tool of its SDK. */
export interface WorldTool extends ToolDescription {
  /** The tool as the world has it. */
  declared: CompiledTool;
  /** The schema if it is zod's, for SDKs that describe zod in a way of their own. */
  zod?: import('zod').ZodType;
  /** Calls the tool with arguments that the SDK has parsed, and with the model's id for the call. */
  call(this: void, args: unknown, callId?: unknown): Promise<Call>;
}

/** The tools that a model may be offered. `place` names the adapter in errors. */
export function worldTools(place: string, world: object): WorldTool[] {
  const engine = requireEngine(place, world);
  const offered = [...engine.blueprint.tools.values()].filter(({ own }) => own?.mode !== 'observed');
  return offered.map((declared) => {
    const { name, description = '', parameters } = declared;
    const schema = parameters.jsonSchema();
    if (!schema && !contextOf(world)?.traffic.isScripted()) {
      throw new UsageError(
        `${place}: the schema of ${name} gives no JSON Schema, so a model cannot be told its arguments. ` +
          'Use zod 3.25 or later, or arktype, wrap a valibot schema in toStandardJsonSchema(), or write a JSON Schema.',
      );
    }
    // A copy, since SDKs edit the schemas that they are given, and every run shares this one.
    const { $schema: _, ...rest } = JSON.parse(JSON.stringify(schema ?? {})) as Record<string, unknown>;
    const isZod = parameters.standardSchema?.['~standard'].vendor === 'zod';
    return {
      name,
      description,
      parameters: { properties: {}, ...rest, type: 'object' },
      declared,
      zod: isZod ? (parameters.standardSchema as WorldTool['zod']) : undefined,
      call: async (args, callId) => (await engine.submit(name, asSent(args), originOf(callId))).record,
    };
  });
}

/** The world would parse a string again, and so accept arguments that the model has encoded twice. */
export const asSent = (parsed: unknown) => (typeof parsed === 'string' ? JSON.stringify(parsed) : parsed);
