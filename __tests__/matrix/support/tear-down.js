const { rmSync } = require('node:fs');

module.exports = () => {
  if (!process.env.MATRIX_KEEP) rmSync(process.env.MATRIX_FOLDER, { recursive: true, force: true });
};
