export { generatedIn, wordsAtStart, writtenWords } from './generated-values';
