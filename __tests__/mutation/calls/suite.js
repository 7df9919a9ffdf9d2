const { declare, inFolder } = require('../quick-tests');

declare(inFolder('calls'));
