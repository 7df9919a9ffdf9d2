// Node loads this before a watched child's or worker thread's own code.
import { getEnvironmentData, isMainThread } from 'node:worker_threads';
import { gate } from '../gate';
import { LINK_VARIABLE } from './link';

const link = (getEnvironmentData(LINK_VARIABLE) as string | undefined) ?? process.env[LINK_VARIABLE];
if (link) gate().watchChild(link, isMainThread ? 'Node child' : 'worker thread');
