/** The real file system. Its functions are taken at load, since a test may mock `fs`, and an app may patch it. */
export const disk: typeof import('node:fs') = { ...process.getBuiltinModule('node:fs') };
