import { reportCost } from './support/report';
import { raceSuites } from './support/suite';

test('concurrent scenarios', async () => {
  const { whole } = await raceSuites({ concurrent: true, rounds: 15 });
  reportCost({ work: '20 scenarios × 3 runs, all at once', against: 'Hand-written `test.concurrent`', ...whole }, 1.1);
});
