export { ForwardedReads as ReadTape } from './forwarded-reads';
