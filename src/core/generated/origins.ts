export { generatedIn } from './generated-values';
