const { default: Environment, withScenarioRecording } = require('../dist/jest/environment');

// The class itself, so that require() and a default import agree.
module.exports = Environment;
module.exports.withScenarioRecording = withScenarioRecording;
