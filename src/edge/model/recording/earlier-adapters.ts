import { equalJson } from '../../../util/json/equal-json';
import type { Json } from '../../../util/json/json';
import { fromVersion1 } from './version-1';

export const sameButForAdapters = (recorded: Json, sent: Json) => equalJson(fromVersion1(recorded, sent), sent);
