export { agentScenarios } from './plugin';
