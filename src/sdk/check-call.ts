import { copyJson } from '../util/json/copy-json';
import type { JsonObject } from '../util/json/json';
import { contextOf } from '../run/run-context';
import { requireTool } from '../core/tools/compile-tools';
import { requireEngine } from '../core/world/expose';
import { readArguments } from '../core/tools/read-arguments';
import type { Call, World } from '../core/world/types';
import { callWithId } from './call-with-id';

/** A call that the world's schema has checked, and that has not been made. */
export interface CheckedCall {
  /** Absent for a valid call. `paths` lead to the arguments that are wrong. */
  invalid?: { message: string; paths: readonly string[][] };
  /** Passes the arguments to the world as they were sent. The schema does not run again. */
  make(callId?: unknown): Promise<Call>;
  /** For an invalid call that the SDK will not pass on: sees to it that the world's log has it once. */
  turnDown(): Promise<void>;
}

/** For SDKs that check a call's arguments before they run its tool. `input` is what the SDK has parsed. */
export async function checkCall(place: string, world: World, name: string, input: unknown): Promise<CheckedCall> {
  const { parameters } = requireTool(place, name, requireEngine(place, world).blueprint.tools);
  // The world would parse a string again, and so take arguments that the model has encoded twice.
  const sent = typeof input === 'string' ? JSON.stringify(input) : input;
  const read = readArguments(sent);
  let invalid: CheckedCall['invalid'];
  let make = (callId?: unknown) => callWithId(world, name, sent, callId);

  if (read.problem !== undefined) {
    invalid = { message: read.problem, paths: [[]] };
  } else {
    const validation = await parameters.validate(copyJson(read.args, { subject: 'The value' }) as JsonObject);
    if ('problem' in validation) {
      invalid = { message: `Invalid arguments for ${name}: ${validation.problem}`, paths: validation.paths ?? [] };
    }
    make = (callId) => {
      const withdraw = parameters.reuse?.(read.args, validation);
      return callWithId(world, name, sent, callId).finally(withdraw);
    };
  }

  async function turnDown(): Promise<void> {
    // A call that the model was seen to ask for is logged when it fails to arrive, by which time it may have been repaired.
    if (!contextOf(world)?.ledger.awaits(name)) await make();
  }
  return { invalid, make, turnDown };
}
