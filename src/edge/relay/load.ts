import { shared } from '../../util/realms';

/** The test file's relay. Most files start no child, and so never load it. */
export const loadRelay = () => shared('relay', () => new (require('./relay') as typeof import('./relay')).Relay());
