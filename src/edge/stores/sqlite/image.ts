import type { JsonObject } from '../../../util/json/json';
import type { Schema } from './memory-watch';

/** What runs start from. */
export interface Image {
  bytes: Buffer;
  data: JsonObject;
  schema: Schema;
}
