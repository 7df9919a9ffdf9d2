export { historyOf, type History } from '../history';
