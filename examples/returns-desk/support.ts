import { scenario } from 'agent-scenarios';
import { agent } from './agent';
import { desk } from './world';

export const support = scenario.with({ world: desk, agent });
