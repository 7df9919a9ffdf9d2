import { count } from '../../../util/text/count';

export const formatDuration = (ms: number) => (ms < 1000 ? `${Math.round(ms)} ms` : `${(ms / 1000).toFixed(1)} s`);

export const formatTokens = (tokens: number) => count(Math.round(tokens), 'token');

/** With no currency, since prices are given without one. */
export const formatCost = (cost: number) => String(Number(cost.toPrecision(3)));
