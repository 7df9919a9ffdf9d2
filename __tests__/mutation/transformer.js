const { createHash } = require('node:crypto');
const { version } = require('typescript/package.json');

const compilerOptions = { module: 'commonjs', target: 'es2023', esModuleInterop: true };

/** Only strips types. ts-jest would read its settings anew for each mutant. */
module.exports = {
  getCacheKey: (source) =>
    createHash('sha1')
      .update(JSON.stringify([version, compilerOptions, source]))
      .digest('hex'),
  process: (source, fileName) => ({
    code: require('typescript').transpileModule(source, { fileName, compilerOptions }).outputText,
  }),
};
