/** The real file system. Its functions are taken at load, since a test may mock `fs`, and an app may patch it. */
export const disk = { ...process.getBuiltinModule('node:fs') };
