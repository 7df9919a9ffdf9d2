import { reportSpeedUp } from './support/report';
import { raceSuites } from './support/suite';

test('scenarios at default settings', async () => {
  // Few rounds, since one takes over half a minute, and nearly all of that is the model's fixed latency.
  const { whole, tests } = await raceSuites({ concurrent: false, rounds: 2 });
  const against = 'Hand-written serial tests';
  reportSpeedUp({ work: '20 scenarios × 3 runs, default settings', against, ...whole });
  reportSpeedUp({ work: 'The same, less start-up', against, ...tests });
});
