/** A tool may be called by hand, with anything in place of what its SDK would pass. */
export const originOf = (callId: unknown) => (typeof callId === 'string' && callId !== '' ? { callId } : undefined);
