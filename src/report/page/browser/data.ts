import { describeExploration } from '../../subjects/exploration';
import { describeReview } from '../../subjects/review';
import type { PageResults } from '../abridge';

/** What the page holds. It never changes. */
export const results = JSON.parse(document.getElementById('results')?.textContent ?? '') as PageResults;
export const { scenarios } = results;

export const reviewed = results.review && describeReview(results.review, true);
export const explored = results.exploration && describeExploration(results.exploration, true);
