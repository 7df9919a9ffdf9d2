// The class itself, so that require() and a default import agree.
module.exports = require('../dist/jest/reporter').default;
