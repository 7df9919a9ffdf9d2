import { blueprintOf, type Blueprint } from '../../core/world/blueprint';
import type { Plan } from '../plan';

/** Most worlds have no server, and so never load this. */
export const loadApps = () => require('./take-app') as typeof import('./take-app');

/** The world as it was defined, with nothing of the scenario's. */
export const worldOf = ({ spec }: Plan) => blueprintOf(spec.world) as Blueprint;
