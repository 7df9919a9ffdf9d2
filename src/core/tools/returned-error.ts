import type { Json } from '../../util/json/json';
import type { Blueprint } from '../world/blueprint';
import { askAbout } from '../rules/ask';

const SUBJECT = { fields: ['name', 'result'], holder: 'result' };

/** The text of a result that the world's `failed` takes for an error. A `failed` that gives no answer is thrown for. */
export function returnedError({ failed }: Blueprint, name: string, result: Json | undefined): string | undefined {
  if (!failed || result === undefined) return undefined;
  if (!askAbout(`The world's "failed", for ${name},`, failed, SUBJECT, () => ({ name, result }))) return undefined;
  return typeof result === 'string' ? result : JSON.stringify(result);
}
