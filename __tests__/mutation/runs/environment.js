module.exports = require('../../../preset/environment').withScenarioRecording(require('../environment'));
