export type { LoggedCall } from '../calls/logged-call';
