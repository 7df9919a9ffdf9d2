import { Project } from '../support/project';
import { IMPORTS, Session, SHOP } from './cases';

test('a file that fails as a whole is reported with that error, though a scenario in it failed too', async () => {
  const project = new Project({
    'shop.js': SHOP,
    'a.test.js': `${IMPORTS} addsOne('idles', { runs: 1, agent: idle }); afterAll(() => { throw new Error('no teardown'); });`,
  });
  await Session.of(project);
  expect(project.results().problems).toEqual(['a.test.js failed as a whole: Error: no teardown']);
});
